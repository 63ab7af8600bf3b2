package dataplane_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// twinStep takes records whose n is in [low, high] and, if rising, above that of the first step's last.
type twinStep struct {
	low, high              int64
	least, most            int
	rising, strict, absent bool
}

// twinSequence tries every way to match from one record after another.
type twinSequence struct {
	steps  []twinStep
	within time.Duration
	life
	start time.Time
}

// twinMatch is whole at the time end, and before the record next. taken has the records of each step.
type twinMatch struct {
	start, end time.Time
	next       int
	taken      [][]row
}

func (w *ruleTwin) sequence() *stream {
	s := twinSequence{within: pick(w.random, 0, 10*time.Second, time.Minute)}
	ttl, settings := w.someTTL()
	if s.within > 0 {
		settings += fmt.Sprint(", within: ", s.within)
	}
	steps, overlap := s.makeUp(w), pick(w.random, false, true)
	out := stream{fields: []string{"k", "match_start", "match_end", "first", "firsts", "seconds"}}
	for _, s.life = range w.lives(ttl, false) {
		for _, match := range s.matches(overlap) {
			firsts := match.taken[0]
			out.put(s.keyAlone(), match.start, match.end, firsts[len(firsts)-1].values["n"], len(firsts), len(match.taken[1]))
		}
	}
	return w.add(w.fleet.name, fmt.Sprintf("sequence: {by: k, steps: [%s], overlap: %t, limit: 10000%s, "+
		"compute: {first: s0.n, firsts: count(s0), seconds: count(s1)}}", steps, overlap, settings), out)
}

func (s *twinSequence) makeUp(w *ruleTwin) string {
	var spelled []string
	takers, waits := 2+w.random.IntN(3), s.within > 0 && w.random.IntN(2) == 0
	for i := range takers {
		low := w.random.Int64N(7)
		step := twinStep{low: low, high: low + 3, rising: i > 0 && low > 2 && w.random.IntN(2) == 0, strict: w.random.IntN(3) == 0}
		times := pick(w.random,
			[2]int{1, 1}, [2]int{2, 2}, [2]int{1, math.MaxInt32}, [2]int{0, 1}, [2]int{0, math.MaxInt32}, [2]int{2, 3})
		if step.least, step.most = times[0], times[1]; i == 0 || i == takers-1 {
			step.least = max(step.least, 1)
		}
		if i == takers-1 && !waits {
			step.most = step.least
		}
		when := fmt.Sprintf("n >= %d && n <= %d", step.low, step.high)
		if step.rising {
			when += " && n >= s0.n - 1"
		}
		s.steps = append(s.steps, step)
		spelled = append(spelled, fmt.Sprintf("{name: s%d, when: %s, times: {min: %d, max: %d}, contiguity: %s}",
			i, when, step.least, step.most, map[bool]string{true: "strict", false: "relaxed"}[step.strict]))
		if i == takers-1 && waits || 0 < i && i < takers-1 && w.random.IntN(2) == 0 {
			s.steps, spelled = append(s.steps, twinStep{low: 9, high: 9, absent: true}), append(spelled, "{when: n == 9, absent: true}")
		}
	}
	return strings.Join(spelled, ", ")
}

func (s *twinSequence) matches(overlap bool) (matches []twinMatch) {
	for floor := 0; floor < len(s.rows); {
		var best *twinMatch
		for first := floor; first < len(s.rows) && (best == nil || first < best.next); first++ {
			s.start = s.rows[first].time
			match := s.taking(first, 0, make([][]row, len(s.steps)))
			if match != nil && overlap {
				matches = append(matches, *match)
			} else {
				best = sooner(best, match)
			}
		}
		if best == nil {
			break
		}
		matches, floor = append(matches, *best), best.next
	}
	return matches
}

func sooner(a, b *twinMatch) *twinMatch {
	if a == nil || b != nil && b.next < a.next {
		return b
	}
	return a
}

func (s *twinSequence) meets(at, step int, taken [][]row) bool {
	low := s.steps[step].low
	if s.steps[step].rising {
		low = max(low, taken[0][len(taken[0])-1].values["n"].(int64)-1)
	}
	return s.rows[at].between(low, s.steps[step].high)
}

// taking returns the best match in which a step takes a record.
func (s *twinSequence) taking(at, step int, taken [][]row) *twinMatch {
	if !s.meets(at, step, taken) {
		return nil
	}
	taken = slices.Clone(taken)
	taken[step] = append(slices.Clone(taken[step]), s.rows[at])
	takers, guards := s.after(step, len(taken[step]))
	last := !slices.ContainsFunc(s.steps[step+1:], func(s twinStep) bool { return !s.absent })
	whole := last && len(taken[step]) >= s.steps[step].least
	if whole && step == len(s.steps)-1 {
		return &twinMatch{s.start, s.rows[at].time, at + 1, taken}
	}
	next, deadline := at+1, s.start.Add(s.within)
	for ; next < len(s.rows) && (s.within == 0 || !s.rows[next].time.After(deadline)); next++ {
		open := slices.DeleteFunc(slices.Clone(takers), func(taker int) bool {
			return s.steps[taker].strict && next > at+1 || !s.meets(next, taker, taken)
		})
		var best *twinMatch
		for _, taker := range open {
			best = sooner(best, s.taking(next, taker, taken))
		}
		stuck := !whole && !slices.ContainsFunc(takers, func(taker int) bool { return !s.steps[taker].strict })
		if len(open) > 0 || stuck || slices.ContainsFunc(guards, func(guard int) bool { return s.meets(next, guard, taken) }) {
			return best
		}
	}
	if whole && s.until.After(deadline) {
		return &twinMatch{s.start, deadline, next, taken}
	}
	return nil
}

// after returns the steps that may take a record, and those that it must not meet, once a step has so many.
func (s *twinSequence) after(step, count int) (takers, guards []int) {
	if count < s.steps[step].most {
		takers = append(takers, step)
	}
	for open := count >= s.steps[step].least; open && step+1 < len(s.steps); open = s.steps[step].least == 0 {
		if step++; s.steps[step].absent {
			guards = append(guards, step)
		} else {
			takers = append(takers, step)
		}
	}
	return takers, guards
}
