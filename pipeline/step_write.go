package pipeline

import (
	"time"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// Write is a sink.
type Write struct {
	// URL is a file, a directory of part files if it ends in a slash, StandardStream, or the address of the Connector.
	// It holds no secret.
	URL       string
	Connector Connector
	Format    Format
	Spelling  Spelling

	// Roll is the least time between two small parts on S3 or HDFS.
	Roll time.Duration
	// LastResort says that its rows are the rejects, which have no other place to go.
	LastResort bool
	// Discard is set in a harmless copy, whose rows go nowhere whatever the other fields say.
	Discard Discard

	// options is a digest of the settings of its place and its format.
	options string
}

// Kind implements Operation.
func (*Write) Kind() string { return "write" }

func (w *Write) traits() []trait {
	if connector, is := w.Connector.(identified); is {
		return []trait{{"url", connector.identity()}, {"format", string(w.Format)}}
	}
	return []trait{{"url", cleanPath(w.URL)}, {"format", string(w.storedFormat())}}
}

// storedFormat is the format by which a sink's state is known. A checkpoint may hold JSON that was written to a name such
// as out.csv, for want of a format. Sharing its key has the sink find that file and refuse it, and not replace it.
func (w *Write) storedFormat() Format {
	if w.Format == FormatOf(w.URL) {
		return JSON
	}
	return w.Format
}

func (w *Write) anchor(directory string) {
	if w.IsLocal() {
		w.URL = within(directory, w.URL)
	}
	if connector, is := w.Connector.(anchored); is {
		connector.anchor(directory)
	}
}

func (p *parser) write(d *draft) *Write {
	operation := &Write{}
	p.sink(d.body, d.Input, operation, sinkFormatKeys()...)
	p.Require(d.body, "url")
	operation.Spelling = p.sinkFormat(d.body, operation.Encoded(d.Input), operation)
	p.checkWrite(d.body, d.Input, operation)
	p.checkAppendable(d.body.Get("url"), operation, d.Endless)
	return operation
}

// sink fills in the place that body names, if any, for records like input. ownKeys are its other keys.
func (p *parser) sink(body *yaml.Node, input record.Schema, write *Write, ownKeys ...string) {
	keys := append([]string{"url"}, ownKeys...)
	if body.Get("url") != nil {
		keys = append(keys, p.sinkURL(body, input, write)...)
	}
	if p.Keys(body, "key", keys...); write.Capabilities().Files {
		p.checkFileName(body.Get("url"), write.URL)
		p.checkOutputName(body.Get("url"), write.URL)
	}
	if !p.skipsOptions {
		write.options = optionsOf(body, !write.IsLocal(), []string{"format"})
	}
}
