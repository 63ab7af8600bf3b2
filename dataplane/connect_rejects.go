package dataplane

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/driver"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// mailedRejects makes a message of each line of the rejects.
type mailedRejects struct {
	connector.Sink
	// envelope is nil for a webhook.
	envelope *pipeline.Envelope
	run      []byte
}

// mailRejects returns output as it is, unless its place takes messages.
func mailRejects(place *pipeline.Write, output connector.Sink) connector.Sink {
	switch {
	case place.Broker() != nil:
		return &mailedRejects{Sink: output, envelope: place.Broker().Envelope}
	case place.Capabilities().Messages:
		return &mailedRejects{Sink: output}
	default:
		return output
	}
}

func (m *mailedRejects) Write(lines []byte) error {
	m.run = m.run[:0]
	for line := range bytes.Lines(lines) {
		message := connector.Message{Value: line[:len(line)-1], Time: record.NoTime}
		if m.envelope == nil {
			id := xxh3.Hash128(line).Bytes()
			message.Key = hex.AppendEncode(nil, id[:])
		} else if message.Size()+envelopeBytes > m.envelope.MaxBytes {
			message.Value = withoutRecord(line)
		}
		m.run = message.Append(m.run)
	}
	return m.Sink.Write(m.run)
}

func (m *mailedRejects) Conclude(finished bool) error {
	if concluder, ok := m.Sink.(connector.Concluder); ok {
		return concluder.Conclude(finished)
	}
	return nil
}

func (m *mailedRejects) Trouble() connector.Trouble { return connector.TroubleOf(m.Sink) }

// withoutRecord leaves the place and the reason of a reject that is too large for its broker.
func withoutRecord(line []byte) []byte {
	var reject Reject
	_ = json.Unmarshal(line, &reject) // It was encoded here.
	reject.Reason = fmt.Sprintf("%.200s (its %d bytes do not fit a message, and are left out)", reject.Reason, len(reject.Record))
	if reject.Record, reject.Bytes = "", nil; reject.Message != nil {
		reject.Message.Key, reject.Message.KeyBytes, reject.Message.Headers = "", nil, nil
	}
	short, _ := json.Marshal(reject) // Strings and numbers always encode.
	return short
}

func (j *Job) openRejects(resume connector.Resume, options Options) (connector.Sink, error) {
	url, envelope := rejectsURL(j.spec), format.NewEnvelope(&pipeline.Write{Format: pipeline.JSON}, nil)
	create := func() (connector.Sink, error) { return file.Create(url, envelope, file.Replace, resume) }
	switch rejection := j.spec.Rejection; {
	case rejection.Action == pipeline.Skip || rejection.Action == pipeline.Halt:
		return unkeptRejects{halt: rejection.Action == pipeline.Halt}, nil
	case rejection.ByMember:
		return j.openMemberRejects(resume)
	case rejection.Place != nil:
		output, err := j.environment(options).OpenSink(j.salvaging(), driver.Output{
			Write: rejection.Place, Key: "rejects", Resume: resume, Existing: options.Existing, LastResort: true,
		})
		return mailRejects(rejection.Place, output), err
	case j.host != nil:
		return openStoredRejects(j, resume.State)
	case j.group != nil:
		return j.openMemberRejects(resume)
	case resume.State != nil:
		return create()
	default:
		return &lazySink{create: create}, setAside(url)
	}
}
