// Package abi is how a worker and a WebAssembly module talk. Users of package operator need none of it.
//
// The worker writes a Message where the module's Reserve says, calls its Serve, and reads the Message that
// answers. Each carries whole batches, states too. So a module remembers nothing, and any instance serves any pipeline.
package abi

import (
	"encoding/binary"
	"encoding/json"
	"errors"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// The names in a module. Modules are stored, so a change to them or to a Message needs a new Host.
const (
	// Host is what a module imports Tick from.
	Host = "tsalps1"
	// Tick is what a worker has the module call now and then. It takes and gives nothing.
	Tick = "tick"
	// Reserve takes the length of a request, and gives its address.
	Reserve = "tsalps_reserve"
	// Serve gives the address of the answer in the high 32 bits, and its length in the low.
	Serve = "tsalps_serve"
	// Progress gives the address of the code.Progress of the call at hand.
	Progress = "tsalps_progress"
)

// MaxMemory is the bytes that an instance of a module may have.
const MaxMemory = 256 << 20

// Verb is what a request asks for.
type Verb byte

// The verbs, each with the batches of its request and of its answer.
// Working states are one row with the Image of them all, or else their encodings.
const (
	Describe  Verb = iota + 1 // nothing; nothing
	Configure                 // nothing; nothing
	Apply                     // arguments, and rows to skip as the nulls of a column; the result
	Add                       // working states, groups, arguments; working states
	Merge                     // working states, groups, encoded states; working states
	Fold                      // working states, groups into, groups from; working states
	Export                    // working states; encoded states
	Results                   // encoded states; the result
	Process                   // states with Nows and Ended, records, Ends; states with Wakes, rows, causes
)

// Message is a request or its answer.
type Message struct {
	Verb Verb
	// Unit is a position among the module's units, and Groups is how many working states there are.
	Unit, Groups uint32
	// Note is nil in most messages.
	Note    *Note
	Batches []record.Batch
}

// Note is the part of a message that is too rare to be fast.
type Note struct {
	Settings string `json:"settings,omitempty"`
	// Refusal answers Describe or Configure, and Crash, which is the What of a code.Fault, anything.
	Refusal  string         `json:"refusal,omitempty"`
	Crash    string         `json:"crash,omitempty"`
	Failures []code.Failure `json:"failures,omitempty"`
	Units    []Description  `json:"units,omitempty"`
}

// Description is one unit of a module.
type Description struct {
	code.Signature
	// Width is the bytes of one state in an aggregate's Image, or 0 if it has none.
	Width int `json:"width,omitempty"`
}

// MaxWidth is the bytes of the largest state that crosses as an image. The worker holds that much for each group.
const MaxWidth = 64 << 10

// Imaged is code.States that may refer to no other memory, and can then cross as they lie.
type Imaged interface {
	// Image returns the memory of all states, or nil.
	Image() []byte
}

const headBytes = 1 + 4 + 4 + 4

// Encode appends the message. All the Text of its columns goes with it.
func (m *Message) Encode(data []byte) []byte {
	var note []byte
	if m.Note != nil {
		note, _ = json.Marshal(m.Note) // Strings and numbers always encode.
	}
	data = append(data, byte(m.Verb))
	for _, number := range [...]uint32{m.Unit, m.Groups, uint32(len(note))} {
		data = binary.LittleEndian.AppendUint32(data, number)
	}
	data = append(data, note...)
	for i := range m.Batches {
		data = m.Batches[i].Encode(data)
	}
	return data
}

// Decode copies a message into arena. Its batches are safe to read, and may not be what its verb calls for.
func Decode(data []byte, arena *record.Arena) (m Message, err error) {
	const mostBatches = 3
	if len(data) < headBytes || uint64(binary.LittleEndian.Uint32(data[9:])) > uint64(len(data)-headBytes) {
		return m, errors.New("a message is cut short")
	}
	m.Verb, m.Unit, m.Groups = Verb(data[0]), binary.LittleEndian.Uint32(data[1:]), binary.LittleEndian.Uint32(data[5:])
	note := data[headBytes:][:binary.LittleEndian.Uint32(data[9:])]
	if data = data[headBytes+len(note):]; len(note) > 0 {
		err = json.Unmarshal(note, &m.Note)
	}
	for len(data) > 0 && len(m.Batches) < mostBatches && err == nil {
		var batch record.Batch
		batch, data, err = record.Decode(data, arena)
		m.Batches = append(m.Batches, batch)
	}
	return m, err
}
