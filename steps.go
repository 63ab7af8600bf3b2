package tsalps

import (
	"reflect"
	"slices"
	"time"
)

// Read is a source. In this and the other kinds of step, a zero field is a key left out, and More has any other keys.
type Read struct {
	URL, Format string
	// Fields gives each a type, as in As("score", "int").
	Fields   Fields
	Time     string
	Lateness time.Duration
	Follow   bool
	More     Fields
}

// Write is a sink.
type Write struct {
	URL, Format string
	More        Fields
}

// Aggregate groups records.
type Aggregate struct {
	By     []string
	Window Window
	// Compute gives each result a call, as in As("total", "sum(score)").
	Compute Fields
	Emit    time.Duration
	More    Fields
}

// Window has Tumble, Slide and Size, Session, or Count.
type Window struct {
	Tumble, Slide, Size, Session time.Duration
	Count                        int
}

// Join pairs the records of two streams.
type Join struct {
	On     []string
	Within time.Duration
	Kind   string
	More   Fields
}

// Process hands each key's records to an operator.
type Process struct {
	Operator string
	By       []string
	Settings Fields
	More     Fields
}

// Read adds a source.
func (p *Pipeline) Read(r Read) Stream {
	return Stream{pipeline: p}.Step("read", given(r.More,
		As("url", r.URL), As("format", r.Format), As("fields", r.Fields), As("time", r.Time), As("lateness", r.Lateness),
		As("follow", r.Follow)))
}

// Filter keeps the records for which an expression is true.
func (s Stream) Filter(condition string) Stream { return s.Step("filter", condition) }

// Map adds or replaces fields, each by an expression.
func (s Stream) Map(fields ...Field) Stream { return s.Step("map", Fields(fields)) }

// Select keeps these fields.
func (s Stream) Select(names ...string) Stream { return s.Step("select", names) }

// Flatmap makes a record of each item of a list, which an expression gives.
func (s Stream) Flatmap(name, list string) Stream { return s.Step("flatmap", Fields{As(name, list)}) }

// Aggregate adds an aggregate.
func (s Stream) Aggregate(a Aggregate) Stream {
	w := a.Window
	window := given(nil,
		As("tumble", w.Tumble), As("slide", w.Slide), As("size", w.Size), As("session", w.Session), As("count", w.Count))
	return s.Step("aggregate", given(a.More, As("by", a.By), As("window", window), As("compute", a.Compute), As("emit", a.Emit)))
}

// Join adds a join, with this stream on the left.
func (s Stream) Join(right Stream, j Join) Stream {
	return s.Step("join", joinBody{right.steps, given(j.More, As("on", j.On), As("within", j.Within), As("kind", j.Kind))})
}

// Process adds a keyed operator.
func (s Stream) Process(p Process) Stream {
	return s.Step("process", given(p.More, As("operator", p.Operator), As("by", p.By), As("settings", p.Settings)))
}

// Write adds a sink.
func (s Stream) Write(w Write) Stream {
	return s.Step("write", given(w.More, As("url", w.URL), As("format", w.Format)))
}

// joinBody waits for the name of its right side.
type joinBody struct {
	right []*step
	keys  Fields
}

func (j joinBody) with(spell func([]*step) []string) any {
	if names := spell(j.right); len(names) != 1 {
		return names
	}
	return spell(j.right)[0]
}

// given returns the keys that are not zero, and more.
func given(more Fields, keys ...Field) Fields {
	return slices.Concat(slices.DeleteFunc(keys, func(key Field) bool { return reflect.ValueOf(key.Value).IsZero() }), more)
}
