package spool

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
)

// maxFrameBytes is above any chunk, even of the longest message that MQTT allows, and bounds what a damaged length can ask for.
const maxFrameBytes = 257 << 20

// extended marks the length of a frame that has an extension. One without holds plain lines.
const extended = 1 << 31

var errDamaged = errors.New("a chunk does not match its checksum")

// frame is a chunk as it is stored, with every number in little-endian order:
//
//	length of the rest (4) | its CRC-32 (4) | header | extension | name | reason why it is unreadable | preamble | text
type frame struct {
	chunk connector.Chunk
	// before counts the records of all earlier frames, and size is how many bytes this one takes.
	before, size int64
}

// skip drops the first records of the frame's chunk.
func (f *frame) skip(records int) {
	if records > 0 {
		f.chunk.Take(make([]byte, len(f.chunk.Text)), records)
	}
}

type header struct {
	Before, FirstLine, Arrival int64
	NameBytes, ReasonBytes     uint32
}

type extension struct {
	Records, PreambleBytes uint32
	Framing                connector.Framing
}

// leadBytes is the size of the length and the checksum.
const leadBytes = 8

func appendFrame(memory []byte, chunk connector.Chunk, before int64) ([]byte, error) {
	start := len(memory)
	memory, err := binary.Append(append(memory, make([]byte, leadBytes)...), binary.LittleEndian, header{
		before, chunk.FirstLine, chunk.Arrival.UnixNano(), uint32(len(chunk.Name)), uint32(len(chunk.Unreadable)),
	})
	var marks uint32
	if err == nil && (chunk.Framing != connector.ByLine || chunk.Preamble != "") {
		marks = extended
		memory, err = binary.Append(memory, binary.LittleEndian, extension{
			uint32(chunk.Lines), uint32(len(chunk.Preamble)), chunk.Framing,
		})
	}
	if err != nil {
		return nil, err
	}
	memory = append(append(append(append(memory, chunk.Name...), chunk.Unreadable...), chunk.Preamble...), chunk.Text...)
	lead, body := memory[start:], memory[start+leadBytes:]
	binary.LittleEndian.PutUint32(lead, uint32(len(body))|marks)
	binary.LittleEndian.PutUint32(lead[4:], crc32.ChecksumIEEE(body))
	return memory, nil
}

// readFrame returns the frame at offset, whose text lies in *memory. A frame that is cut short gives io.EOF.
func readFrame(segment io.ReaderAt, offset int64, memory *[]byte) (frame, error) {
	var lead [leadBytes]byte
	if _, err := segment.ReadAt(lead[:], offset); err != nil {
		return frame{}, err
	}
	marked := binary.LittleEndian.Uint32(lead[:])
	length := int(marked &^ extended)
	if length > maxFrameBytes {
		return frame{}, errDamaged
	}
	*memory = slices.Grow((*memory)[:0], length)
	body := (*memory)[:length]
	if _, err := segment.ReadAt(body, offset+leadBytes); err != nil {
		return frame{}, err
	}
	if crc32.ChecksumIEEE(body) != binary.LittleEndian.Uint32(lead[4:]) {
		return frame{}, errDamaged
	}
	return parseFrame(body, marked&extended != 0)
}

func parseFrame(body []byte, hasExtension bool) (frame, error) {
	var (
		h header
		e extension
	)
	name, err := binary.Decode(body, binary.LittleEndian, &h)
	if err == nil && hasExtension {
		_, err = binary.Decode(body[name:], binary.LittleEndian, &e)
		name += binary.Size(e)
	}
	reason := name + int(h.NameBytes)
	preamble := reason + int(h.ReasonBytes)
	text := preamble + int(e.PreambleBytes)
	if err != nil || text > len(body) {
		return frame{}, errDamaged
	}
	if !hasExtension {
		e.Records = uint32(bytes.Count(body[text:], []byte{'\n'}))
	}
	return frame{before: h.Before, size: int64(leadBytes + len(body)), chunk: connector.Chunk{
		Name: string(body[name:reason]), Unreadable: string(body[reason:preamble]), Preamble: string(body[preamble:text]),
		Text: body[text:], Framing: e.Framing, Lines: int(e.Records), FirstLine: h.FirstLine, Arrival: time.Unix(0, h.Arrival),
	}}, nil
}
