package step

import (
	"slices"
	"sort"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// silence is a step that tells of keys, and of sources, that have no records. Its
// timers stop where the sources' activity does, so no key is reported while they are all silent.
type silence struct {
	*pipeline.Silence
	*ordered
	whole *Keyed
}

func (s *silence) needs(step *pipeline.Step, _ Needs, _ bool) []Needs {
	return []Needs{orderedNeeds(step, &s.Silence.Ordering)}
}

func (s *silence) keyed(step *pipeline.Step) *Keyed {
	// A record that is late is still a sign of life.
	s.ordered = &ordered{Ordering: &s.Silence.Ordering, logic: s, step: step, lenient: true, lag: s.For}
	keyed := s.ordered.keyed(nil)
	keyed.Operator, keyed.Patience, keyed.Eager = s, s.For, step.Endless
	s.whole = keyed
	return keyed
}

func (*silence) Prepare(*record.Batch, *record.Arena) ([]record.Column, []record.Failure) {
	return nil, nil
}

func (s *silence) Run(visit *Visit) {
	out := newOutbox(visit, s.step.Output)
	drive(&watch{Silence: s.Silence, out: out, remembers: s.Ends || s.whole.Awaits()}, out)
}

// Emit adds the rows about the sources, whose keys are null.
func (s *silence) Emit(held *statemgr.Store, turn Turn) {
	if s.ordered.Emit(held, turn); len(turn.Heard.News) == 0 {
		return
	}
	keys := make(packed, len(s.Silence.By))
	visit := &Visit{Task: turn.Task, Write: turn.Write, Keys: keys.unpack(s.step.Output[:len(keys)], 1, turn.Task.Arena())}
	if s.form.Owned {
		visit.Keys[0] = record.Column{Type: record.Int, Ints: []int64{turn.Heard.Member}}
	}
	w := watch{out: newOutbox(visit, s.step.Output)}
	for _, news := range turn.Heard.News {
		if w.heard = news.Start; !news.Back {
			w.write("source_down", news.End, noRecord)
		} else if s.Ends {
			w.write("source_back", news.End, noRecord)
		}
	}
	w.out.flush()
}

// Awaits reports whether the step watches for the silence of a key that it knows before any record, since it has only that.
func (k *Keyed) Awaits() bool {
	return k.Patience > 0 && (len(k.Keys) == 0 || k.Form.Owned && len(k.Keys) == 1)
}

// Await returns the partials that begin that watch, for the members in a column or else for the one key. Any
// state that a key has, or gets, takes their place. So they may be given more than once.
func (k *Keyed) Await(members []record.Column, since int64, arena *record.Arena) record.Batch {
	s, rows := k.Operator.(*silence), 1
	if len(members) > 0 {
		rows = len(members[0].Ints)
	}
	var state, text packed
	(&watch{phase: awaited, heard: record.NoTime, from: since}).save(&state)
	s.pack(&text, &keyState{bytes: state, version: record.NoTime + 1})
	places, spans := slices.Repeat([]int64{Shift(since, s.For)}, rows), slices.Repeat([]record.Span{{End: uint32(len(text))}}, rows)
	return s.statesOf(members, places, spans, text, arena)
}

// The phases of a watch.
const (
	unknown = iota
	awaited
	silent
)

// watch is the machine of a silence step.
type watch struct {
	*pipeline.Silence
	out *outbox
	// remembers is set if a key keeps its state once it has been reported.
	remembers bool
	phase     int
	// heard is the time of the key's last record. Its time runs from then, or from the end of a later outage.
	heard, from int64
}

func (w *watch) load(state packed) {
	if w.phase = unknown; len(state) > 0 {
		w.phase, w.heard, w.from = state.number(), state.word(), state.word()
	}
}

func (w *watch) save(state *packed) {
	if w.phase != unknown {
		state.addNumber(w.phase)
		state.addWord(w.heard)
		state.addWord(w.from)
	}
}

// wake is just after the deadline, since a record at that very time is soon enough.
func (w *watch) wake() int64 {
	if w.phase != awaited {
		return Never
	}
	return Shift(w.deadline(), 1)
}

// deadline leaves out the source's longest lull, and no other, or a source that comes in bursts would never report a key.
func (w *watch) deadline() int64 {
	pauses := w.out.Heard.Pauses
	pauses = pauses[sort.Search(len(pauses), func(i int) bool { return pauses[i].End > w.from }):]
	deadline := Shift(w.from, w.For)
	for ; len(pauses) > 0 && pauses[0].Start < deadline; pauses = pauses[1:] {
		pause, length := pauses[0], time.Duration(0)
		if pause.End > Shift(pause.Start, w.For) {
			w.from = pause.End
		} else {
			length = time.Duration(pause.End - pause.Start)
		}
		deadline = max(deadline, Shift(Shift(w.from, w.For), length))
	}
	return deadline
}

func (w *watch) fire() {
	w.write("silent", w.deadline(), noRecord)
	if w.phase = unknown; w.remembers {
		w.phase = silent
	}
}

func (w *watch) take(row int) {
	now := w.out.Records.Times[row]
	if w.phase == silent && w.Ends {
		w.write("back", now, row)
	}
	w.phase, w.heard, w.from = awaited, now, now
}

func (w *watch) expire(now int64) {
	if w.phase != unknown {
		w.write(expired, now, noRecord)
	}
}

func (w *watch) write(event string, now int64, cause int) {
	w.out.values.addString(event)
	w.out.values.addTime(w.heard)
	w.out.values.addTime(now)
	w.out.end(now, cause)
}
