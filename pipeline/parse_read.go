package pipeline

import (
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline/record"
)

// The bounds of a rate, in records a second.
const (
	minRate = 0.001
	maxRate = 1e9
)

const defaultTraceStep = time.Second

func (p *parser) read(d *draft) *Read {
	body := d.body
	read := &Read{Follow: p.boolean(body.get("follow")), Replay: p.replay(body.get("replay"))}
	p.source(body, read, "time", "lateness", "follow", "replay")
	for _, field := range read.Fields {
		d.Output = append(d.Output, field.Field)
	}
	d.Output = p.withMetadata(body, read, d.Output)

	if eventTime := body.get("time"); eventTime != nil {
		read.Time = p.field(eventTime, d.Output)
		if read.Time >= 0 && d.Output[read.Time].Type != record.Time {
			p.fail(eventTime, `the event time %q is of type %s; declare it as a time under "fields"`,
				eventTime.text, d.Output[read.Time].Type)
		}
	} else if lateness := body.get("lateness"); lateness != nil {
		p.fail(lateness, `"lateness" needs "time", since no record is late by its arrival time`)
	}
	read.Lateness = p.duration(body.get("lateness"))

	p.checkPace(body, read)
	d.Endless = p.checkBrokerRead(body, read) || p.streaming ||
		read.Follow || read.TCP != nil || read.Replay != nil || read.Generator != nil && read.Generator.Count == 0
	return read
}

// source fills in the place, the format and the fields of a step that reads. ownKeys are the step's other keys.
func (p *parser) source(body *node, read *Read, ownKeys ...string) {
	read.Time = -1
	keys := slices.Concat([]string{"url"}, sourceFormatKeys(), ownKeys)
	if body.get("url") != nil {
		keys = append(keys, p.sourceURL(body, read)...)
	}
	p.keys(body, vocabulary{kind: "key", known: keys})
	p.require(body, "url")
	read.Spelling = p.sourceFormat(body, read)
	read.options = optionsOf(body, !read.IsLocal(), append(ownKeys, "format", "fields"))
}

func (p *parser) checkPace(body *node, read *Read) {
	follow, stdin := body.get("follow"), read.URL == StandardStream
	switch {
	case read.Follow && read.Generator != nil:
		p.fail(follow, `a generator has no file to follow; leave out its "count" to make it endless`)
	case read.TCP != nil && (read.Follow || read.Replay != nil):
		p.fail(body, `a socket gives its records as they come, without end; remove "follow" and "replay"`)
	case read.Follow && read.Replay != nil:
		p.fail(follow, `"follow" takes records as they come, and "replay" on a schedule; keep one of them`)
	case stdin && read.Replay != nil && read.Replay.Loop:
		p.fail(body.get("replay").get("loop"), `standard input cannot be read again; remove "loop", or read a file`)
	}
}

func (p *parser) replay(n *node) *Replay {
	if n == nil {
		return nil
	}
	p.keys(n, vocabulary{kind: "key", known: []string{"rate", "trace", "step", "peak", "loop"}})
	replay := &Replay{Rate: p.rate(n.get("rate")), Trace: p.text(n.get("trace")), Loop: p.boolean(n.get("loop"))}
	switch {
	case (replay.Rate > 0) == (replay.Trace != ""):
		p.fail(n, `"replay" needs either "rate" or "trace"`)
	case replay.Trace != "":
		replay.Step, replay.Peak = p.period(n.get("step"), defaultTraceStep), p.rate(n.get("peak"))
	case n.get("step") != nil || n.get("peak") != nil:
		p.fail(n, `"step" and "peak" go with "trace", not with "rate"`)
	}
	return replay
}

func (p *parser) rate(n *node) float64 { return p.number(n, 0, minRate, maxRate) }
