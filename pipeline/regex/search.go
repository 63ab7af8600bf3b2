package regex

import (
	"regexp/syntax"
	"unicode/utf8"
)

// A search may take so many steps for each byte of a line, and a few more.
const stepsPerByte, spareSteps = 16, 256

// Search matches lines by backtracking, which is many times faster than package regexp and allocates
// nothing. It leaves a line that takes too many steps to that package, whose time is always linear.
type Search struct {
	*Program
	// Captures holds the start and the end of each group, or -1.
	Captures []int
	// Furthest is how far into the line any attempt came.
	Furthest int
	retreats []retreat
	budget   int
	// tried holds, for each run, some positions at which it has been already. No match lies that way, so a
	// pattern such as a.*b.*c takes time in proportion to the line.
	tried []stretch
}

// stretch is the positions from first to last.
type stretch struct{ first, last int }

// retreat is what to do when an attempt fails: to go on from step at each position from at
// down to floor or, if floor is negative, to put at back as the capture numbered step.
type retreat struct {
	step      uint32
	at, floor int32
}

// NewSearch returns a search for one goroutine.
func (p *Program) NewSearch() *Search {
	return &Search{Program: p, Captures: make([]int, 2*p.Regexp.NumSubexp()+2), tried: make([]stretch, p.runs)}
}

// Match finds the same groups as regexp.FindSubmatchIndex, in a line of UTF-8.
func (s *Search) Match(line []byte) bool {
	s.budget, s.Furthest = stepsPerByte*len(line)+spareSteps, 0
	if s.from(line, 0) {
		return true
	}
	return s.budget <= 0 && copy(s.Captures, s.Regexp.FindSubmatchIndex(line)) > 0
}

// Each yields the matches of regexp.FindAllSubmatchIndex, until yield has had enough.
func (p *Program) Each(line []byte, yield func(captures []int) bool) {
	s := p.searches.Get().(*Search)
	defer p.searches.Put(s)
	yielded, more := 0, s.Match(line)
	for end := -1; more; {
		// An empty match right after another does not count.
		if s.Captures[1] > end {
			if yielded++; !yield(s.Captures) {
				return
			}
		}
		end = s.Captures[1]
		more = s.budget > 0 && s.from(line, max(end, s.Captures[0]+1))
	}
	if s.budget <= 0 && yielded > 0 {
		for _, captures := range p.Regexp.FindAllSubmatchIndex(line, -1)[yielded:] {
			if !yield(captures) {
				return
			}
		}
	}
}

// from finds the first match that starts at an offset or later, unless the budget runs out.
func (s *Search) from(line []byte, start int) bool {
	for i := range s.Captures {
		s.Captures[i] = -1
	}
	for i := range s.tried {
		s.tried[i] = stretch{-1, -1}
	}
	first := &s.steps[s.start].first
	for s.retreats = s.retreats[:0]; start <= len(line) && (start == 0 || !s.anchored); start++ {
		if !s.anchored {
			start += runLength(line[start:], s.passed)
		}
		if !first.admits(line, start) {
			continue
		}
		for step, at, more := s.start, start, true; more; step, at, more = s.retreat(line) {
			if s.attempt(line, step, at) {
				s.Captures[0] = start
				return true
			}
			if s.budget <= 0 {
				return false
			}
		}
		if s.leading != nil { // A start further into the same run has no way that this one has not tried.
			start = s.leading.takeAll(line, start)
		}
	}
	return false
}

// attempt takes the first way at each choice, and notes the others, until it matches or fails.
func (s *Search) attempt(line []byte, next uint32, at int) bool {
	for ok := true; ok && s.budget > 0; s.budget-- {
		step := &s.steps[next]
		switch next = step.Out; step.Op {
		case syntax.InstRune:
			if at < len(line) && line[at] < utf8.RuneSelf && step.class.bytes[line[at]] {
				at++
			} else {
				at, ok = step.class.takeWide(line, at)
			}
		case instRun:
			at, ok = s.takeMost(step, line, at)
		case instLazyRun:
			at, ok = s.takeLeast(step, line, at)
			fallthrough
		case syntax.InstAlt:
			if ok && s.steps[next].first.admits(line, at) {
				s.retreats = append(s.retreats, retreat{step.Arg, int32(at), int32(at)})
			} else {
				next = step.Arg
			}
		case syntax.InstCapture:
			s.retreats = append(s.retreats, retreat{step.Arg, int32(s.Captures[step.Arg]), -1})
			s.Captures[step.Arg] = at
		case syntax.InstEmptyWidth:
			ok = step.holdsAt(line, at)
		case syntax.InstMatch:
			s.Captures[1] = at
			return true
		default:
			ok = step.Op == syntax.InstNop
		}
	}
	s.Furthest = max(s.Furthest, at)
	return false
}

// takeMost steps over a run, and notes that it could be shorter.
func (s *Search) takeMost(run *instruction, line []byte, floor int) (int, bool) {
	tried := &s.tried[run.run]
	if tried.first <= floor && floor <= tried.last {
		return floor, false
	}
	if floor < tried.first {
		line = line[:tried.first]
	}
	end := run.class.takeAll(line, floor)
	if s.budget -= (end - floor) / 4; end > floor {
		s.retreats = append(s.retreats, retreat{run.Out, int32(end - 1), int32(floor)})
	}
	if end == tried.first {
		tried.first = floor
		return end, false
	}
	*tried = stretch{floor, end}
	return end, true
}

// takeLeast steps over the part of a lazy run where what follows it cannot start.
func (s *Search) takeLeast(run *instruction, line []byte, at int) (int, bool) {
	tried := &s.tried[run.run]
	if tried.first <= at && at <= tried.last {
		return at, false
	}
	if at != tried.last+1 {
		tried.first = at
	}
	tried.last = at + runLength(line[at:], run.passed)
	s.budget -= (tried.last - at) / 4
	return tried.last, true
}

// holdsAt tests an anchor or a word boundary. Only ASCII matters to those, so bytes can stand in for characters.
func (i *instruction) holdsAt(line []byte, at int) bool {
	before, after := rune(-1), rune(-1)
	if at > 0 {
		before = rune(line[at-1])
	}
	if at < len(line) {
		after = rune(line[at])
	}
	return syntax.EmptyOp(i.Arg)&^syntax.EmptyOpContext(before, after) == 0
}

// retreat returns the next way to try, if any is left.
func (s *Search) retreat(line []byte) (step uint32, at int, more bool) {
	for ; len(s.retreats) > 0; s.retreats = s.retreats[:len(s.retreats)-1] {
		way := &s.retreats[len(s.retreats)-1]
		if way.floor < 0 {
			s.Captures[way.step] = int(way.at)
			continue
		}
		first := &s.steps[way.step].first
		for at, floor := int(way.at), int(way.floor); at >= floor; at-- {
			if first.admits(line, at) {
				way.at = int32(at - 1)
				return way.step, at, true
			}
		}
	}
	return 0, 0, false
}
