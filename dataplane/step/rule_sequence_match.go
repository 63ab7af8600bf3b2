package step

import (
	"bytes"
	"slices"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// partialMatch is one way in which the records since a start could become a match.
type partialMatch struct {
	progress
	// origin numbers the record that it started with, at the time start.
	origin   int
	start    int64
	captures packed
}

// progress is all that a partial match's future depends on, but for time and captures.
type progress struct {
	// step has taken count records. That stops at Least if there is no Most.
	step, count int
	// skipped says that a record has been passed over since the last that it took.
	skipped bool
}

// matcher is the machine of a sequence. It follows every way in which a record can be taken.
type matcher struct {
	*sequence
	out *outbox
	// partials are in order of origin, and those of one origin in order of preference. next is to replace them.
	partials, next []partialMatch
	// row is the record at hand, and scratch holds the captures that were made for the key.
	row     int
	scratch packed
	references
}

func (m *matcher) load(state packed) {
	m.partials, m.scratch = m.partials[:0], m.scratch[:0]
	for len(state) > 0 {
		p := partialMatch{progress: progress{state.number(), state.number(), state.number() != 0}, origin: state.number()}
		p.start, p.captures = state.word(), state.bytes()
		m.partials = append(m.partials, p)
	}
}

func (m *matcher) save(state *packed) {
	for _, p := range m.partials {
		skipped := 0
		if p.skipped {
			skipped = 1
		}
		for _, number := range [...]int{p.step, p.count, skipped, p.origin - m.partials[0].origin} {
			state.addNumber(number)
		}
		state.addWord(p.start)
		state.addBytes(p.captures)
	}
}

// wake is just after the oldest runs out of time, since a record at that very instant still counts.
func (m *matcher) wake() int64 {
	if m.Within == 0 || len(m.partials) == 0 {
		return Never
	}
	return Shift(m.partials[0].start, m.Within+1)
}

// fire ends the oldest partial match, which is a match if it has only waited for steps to stay absent.
func (m *matcher) fire() {
	if oldest := m.partials[0]; m.whole(oldest.progress) {
		m.match(oldest, Shift(oldest.start, m.Within), noRecord)
	} else {
		m.partials = slices.Delete(m.partials, 0, 1)
	}
}

func (m *matcher) whole(p progress) bool { return p.step == m.last && p.count >= m.Steps[m.last].Least }

// expire has nothing to tell: what has not become a match by then is none.
func (*matcher) expire(int64) {}

func (m *matcher) take(row int) {
	now, had := m.out.Records.Times[row], len(m.partials)
	fresh := partialMatch{progress: progress{step: unstarted}, start: now, captures: m.blank}
	if had > 0 {
		fresh.origin = m.partials[had-1].origin + 1
	}
	m.row, m.partials, m.next = row, append(m.partials, fresh), m.next[:0]
	m.judged, m.failure = 0, ""
	for i := range m.partials {
		m.advance(i)
	}
	if m.failure != "" {
		m.partials = m.partials[:had]
		m.rejectRecord()
		return
	}
	m.partials, m.next = m.next, m.partials
	for i := 0; i < len(m.partials) && m.last == len(m.Steps)-1; i++ {
		if p := m.partials[i]; m.whole(p.progress) {
			m.match(p, now, row)
			i = -1
		}
	}
	for len(m.partials) > m.Limit {
		m.thin()
	}
}

// advance adds to next what becomes of one partial match.
func (m *matcher) advance(i int) {
	p, taken, waits := &m.partials[i], false, false
	try := func(step, count int) {
		strict := m.Steps[step].Strict
		if waits = waits || !strict; (!strict || !p.skipped) && m.meets(step, i) {
			taken = true
			m.extend(p, step, count)
		}
	}
	if p.step != unstarted && p.count < m.Steps[p.step].Most {
		try(p.step, p.count+1)
	}
	if p.step == unstarted || p.count >= m.Steps[p.step].Least {
		next := &m.onward[p.step+1]
		for _, step := range next.takers {
			try(step, 1)
		}
		for _, guard := range next.guards {
			if !taken && m.meets(guard, i) {
				return
			}
		}
	}
	if !taken && p.step != unstarted && (waits || m.whole(p.progress)) {
		m.next = append(m.next, *p)
		m.next[len(m.next)-1].skipped = true
	}
}

func (m *matcher) meets(step, partial int) bool {
	if m.Steps[step].Refers {
		return m.meetsWithCaptures(step, partial)
	}
	return m.out.met(m.row)>>step&1 != 0
}

// extend adds a partial match in which a step has taken the record, unless its origin has one just like it.
func (m *matcher) extend(from *partialMatch, step, count int) {
	if declared := &m.Steps[step]; declared.Most == pipeline.AnyTimes {
		count = min(count, declared.Least)
	}
	p := partialMatch{progress{step: step, count: count}, from.origin, from.start, m.capture(from.captures, step)}
	for i := len(m.next) - 1; i >= 0 && m.next[i].origin == p.origin; i-- {
		if m.next[i].progress == p.progress && (!m.refers || bytes.Equal(m.next[i].captures, p.captures)) {
			return
		}
	}
	m.next = append(m.next, p)
}

// capture returns captures with those of one step brought up to date.
func (m *matcher) capture(old packed, step int) packed {
	if len(m.scratch) > pieceBytes {
		// Most of it is garbage by now, and the rest is held by those who need it.
		m.scratch = nil
	}
	start := len(m.scratch)
	for i, capture := range m.Captures {
		switch value := old.value(m.captured[i].Type); {
		case capture.Step != step:
			m.scratch = append(m.scratch, value...)
		case capture.Field < 0:
			value.number()
			m.scratch.addInt(value.word() + 1)
		default:
			m.scratch.addValue(m.field(capture.Field))
		}
	}
	return m.scratch[start:]
}

// field returns where a field of the record at hand is.
func (m *matcher) field(position int) (column *record.Column, row int) {
	if key := slices.Index(m.By, position); key >= 0 {
		return &m.out.Keys[key], m.out.run
	}
	return &m.out.Records.Columns[1+slices.Index(m.Fields, position)], m.row
}

// match writes one, and drops the partial matches that it ends.
func (m *matcher) match(p partialMatch, now int64, cause int) {
	m.out.values.addTime(p.start)
	m.out.values.addTime(now)
	m.out.values = append(m.out.values, p.captures...)
	m.out.end(now, cause)
	m.partials = slices.DeleteFunc(m.partials, func(other partialMatch) bool { return !m.Overlap || other.origin == p.origin })
}
