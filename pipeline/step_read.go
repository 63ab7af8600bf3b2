package pipeline

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// StandardStream is the URL of standard input in a Read, and of standard output in a Write.
const StandardStream = "-"

// Read is a source.
type Read struct {
	// URL is a path, a directory, a glob, StandardStream, or the address of the Connector. It holds no secret.
	URL       string
	Connector Connector
	Format    Format
	Spelling  Spelling
	// Fields matches the step's Output, in which a broker's Metadata follow them.
	Fields []SourceField
	// Time is the position of the event time in the Output, or -1 for arrival time.
	Time     int
	Lateness time.Duration
	Follow   bool
	// Replay is nil for a source that is read as fast as it can be. A generator's rate sets it too.
	Replay *Replay

	// Playback is set in a harmless copy, whose records come from a recording whatever the other fields say.
	Playback *Playback

	// options is a digest of the settings of its place and its format.
	options string
	// access stands for the credentials and the parameters in its URL.
	access string
}

// Kind implements Operation.
func (*Read) Kind() string { return "read" }

// SourceField is a field, with where and how a source spells it.
type SourceField struct {
	record.Field
	// Path leads through nested objects to the value. It has at least one key.
	Path []string
	// Layout is a Go time layout; empty means the standard spellings.
	Layout string
	// Zone applies to a time that names none. It is never nil for a time.
	Zone *time.Location
}

// Replay paces a source like a live stream, at Rate or along Trace.
// Its fields, and those of Generator, are spelled into stored state keys: see Step.settings before adding one.
type Replay struct {
	// Rate is in records a second.
	Rate float64
	// Trace is the path of a CSV file of loads. Each of its rows lasts Step, and
	// they are scaled so that the largest is Peak records a second. With no Peak
	// they are records a second as they stand.
	Trace string
	Step  time.Duration
	Peak  float64
	// Loop starts the input again when it ends. The source ends with the trace either way.
	Loop bool
}

func (r *Read) traits() []trait {
	return []trait{
		{"url", r.origin()},
		{`"follow"`, strconv.FormatBool(r.Follow)},
		{"pacing", strconv.FormatBool(r.Replay != nil)},
	}
}

func (r *Read) longestWait() time.Duration { return r.Lateness }

// origin is the URL without what only sets the pace or the end.
func (r *Read) origin() string {
	if connector, is := r.Connector.(identified); is {
		return connector.identity()
	}
	return cleanPath(strings.TrimSuffix(r.URL, "/"))
}

func (r *Read) settings(*Step) []string {
	parts := []string{fmt.Sprint(r.Format, r.Time, r.Lateness, r.Replay, r.Generator())}
	for _, field := range r.Fields {
		parts = append(parts, field.spelling())
	}
	return parts
}

func (f SourceField) spelling() string {
	return fmt.Sprintf("%q %s %q %q %s", f.Name, f.Type, f.Path, f.Layout, f.Zone)
}

func (r *Read) anchor(directory string) {
	if r.IsLocal() {
		r.URL = within(escapeGlob(directory), r.URL)
	}
	if r.Replay != nil {
		r.Replay.Trace = within(directory, r.Replay.Trace)
	}
	if connector, is := r.Connector.(anchored); is {
		connector.anchor(directory)
	}
}

// The bounds of a rate, in records a second.
const (
	minRate = 0.001
	maxRate = 1e9
)

const defaultTraceStep = time.Second

func (p *parser) read(d *draft) *Read {
	body := d.body
	read := &Read{Follow: p.Boolean(body.Get("follow")), Replay: p.replay(body.Get("replay"))}
	p.source(body, read, "time", "lateness", "follow", "replay")
	for _, field := range read.Fields {
		d.Output = append(d.Output, field.Field)
	}
	d.Output = p.withMetadata(body, read, d.Output)

	if eventTime := body.Get("time"); eventTime != nil {
		read.Time = p.field(eventTime, d.Output)
		if read.Time >= 0 && d.Output[read.Time].Type != record.Time {
			p.Fail(eventTime, `the event time %q is of type %s; declare it as a time under "fields"`,
				eventTime.Text, d.Output[read.Time].Type)
		}
	} else if lateness := body.Get("lateness"); lateness != nil {
		p.Fail(lateness, `"lateness" needs "time", since no record is late by its arrival time`)
	}
	read.Lateness = p.Duration(body.Get("lateness"))

	if connector, is := read.Connector.(readChecker); is {
		connector.checkRead(p, body, read)
	}
	p.checkPace(body, read)
	d.Endless = read.Capabilities().Endless || read.Follow || read.Replay != nil || p.streaming
	return read
}

// source fills in the place, the format and the fields of a step that reads. ownKeys are the step's other keys.
func (p *parser) source(body *yaml.Node, read *Read, ownKeys ...string) {
	read.Time = -1
	keys := slices.Concat([]string{"url"}, sourceFormatKeys(), ownKeys)
	if body.Get("url") != nil {
		keys = append(keys, p.sourceURL(body, read)...)
	}
	p.Keys(body, "key", keys...)
	if at := p.Require(body, "url"); read.Capabilities().Files {
		p.checkFileName(at, read.URL)
	}
	read.Spelling = p.sourceFormat(body, read)
	read.options = optionsOf(body, !read.IsLocal(), append(ownKeys, "format", "fields"))
}

func (p *parser) checkPace(body *yaml.Node, read *Read) {
	follow, stdin := body.Get("follow"), read.URL == StandardStream
	switch {
	case read.Follow && read.Replay != nil:
		p.Fail(follow, `"follow" takes records as they come, and "replay" on a schedule; keep one of them`)
	case stdin && read.Replay != nil && read.Replay.Loop:
		p.Fail(body.Get("replay").Get("loop"), `standard input cannot be read again; remove "loop", or read a file`)
	}
}

func (p *parser) replay(n *yaml.Node) *Replay {
	if n == nil {
		return nil
	}
	p.Keys(n, "key", "rate", "trace", "step", "peak", "loop")
	replay := &Replay{Rate: p.rate(n.Get("rate")), Trace: p.Text(n.Get("trace")), Loop: p.Boolean(n.Get("loop"))}
	switch {
	case (replay.Rate > 0) == (replay.Trace != ""):
		p.Fail(n, `"replay" needs either "rate" or "trace"`)
	case replay.Trace != "":
		replay.Step, replay.Peak = p.Period(n.Get("step"), defaultTraceStep), p.rate(n.Get("peak"))
	case n.Get("step") != nil || n.Get("peak") != nil:
		p.Fail(n, `"step" and "peak" go with "trace", not with "rate"`)
	}
	return replay
}

func (p *parser) rate(n *yaml.Node) float64 { return p.Number(n, 0, minRate, maxRate) }
