package pipeline

import (
	"github.com/tsalps/tsalps/pipeline/record"
)

func (p *parser) write(d *draft) *Write {
	operation := p.sink(d.body, d.Input, sinkFormatKeys()...)
	p.require(d.body, "url")
	operation.Spelling = p.sinkFormat(d.body, operation.Encoded(d.Input), operation)
	p.checkRegistry(d.body, operation.Service, operation.Format)
	p.checkWebhook(d.body, d.Input, operation)
	p.checkAppendable(d.body.get("url"), operation, d.Endless)
	return operation
}

// sink reads the place that body names, if any, for records like input. ownKeys are its other keys.
func (p *parser) sink(body *node, input record.Schema, ownKeys ...string) *Write {
	write, keys := &Write{}, append([]string{"url"}, ownKeys...)
	if body.get("url") != nil {
		keys = append(keys, p.sinkURL(body, input, write)...)
	}
	p.keys(body, vocabulary{kind: "key", known: keys})
	if !p.skipsOptions {
		write.options = optionsOf(body, !write.IsLocal(), []string{"format"})
	}
	return write
}
