package dataplane_test

import (
	"fmt"
	"slices"
	"time"
)

const tallies = "compute: {records: count(), kinds: distinct(n), newest: max(line)}"

func (s *stream) putTally(l life, rows []row) {
	kinds, newest := map[any]bool{}, 0
	for _, r := range rows {
		kinds[r.values["n"]], newest = true, max(newest, r.line)
	}
	delete(kinds, nil)
	s.put(l.keyAlone(), len(rows), len(kinds), newest)
}

// totals checks every life of a key if the input ends, and else the last.
func (w *ruleTwin) totals() *stream {
	ttl, out := pick(w.random, 5*time.Second, time.Minute), stream{fields: []string{"k", "records", "kinds", "newest"}}
	lives := w.lives(ttl, true)
	slices.SortFunc(lives, func(a, b life) int { return a.until.Compare(b.until) })
	last := map[any]life{}
	for _, l := range lives {
		if last[l.key] = l; !w.endless {
			out.putTally(l, l.rows)
		}
	}
	if w.endless {
		out.updatedBy = []string{"k"}
		for _, l := range last {
			out.putTally(l, l.rows)
		}
	}
	emit := pick(w.random, "1s", "5s")
	return w.add(w.fleet.name, fmt.Sprintf("aggregate: {by: k, ttl: %v, emit: %s, %s}", ttl, emit, tallies), out)
}

func (w *ruleTwin) counts() *stream {
	ttl, out := pick(w.random, 5*time.Second, time.Minute), stream{fields: []string{"k", "records", "kinds", "newest"}}
	size := pick(w.random, 1, 3, 50)
	for _, l := range w.lives(ttl, true) {
		for window := range slices.Chunk(l.rows, size) {
			out.putTally(l, window)
		}
	}
	return w.add(w.fleet.name, fmt.Sprintf("aggregate: {by: k, window: {count: %d}, ttl: %v, %s}", size, ttl, tallies), out)
}

// attributes joins each record with what the records whose n is under 3 have set. Each of those sets one of two fields, or none.
func (w *ruleTwin) attributes() *stream {
	ttl, changes := pick(w.random, 10*time.Second, time.Minute), map[any][]row{}
	few := w.add(w.fleet.name, "filter: n < 3", stream{})
	set := w.add(few.name, `map: {x: 'n == 0 ? t : nil', y: 'n == 1 ? t : nil'}`, stream{})
	right := w.add(set.name, "select: [k, x, y]", stream{})
	for _, r := range w.fleet.rows {
		if r.between(0, 2) && r.time.Before(r.watermark) {
			w.reject(r)
		}
		if r.time = later(r.time, r.watermark); r.between(0, 2) && r.values["k"] != nil {
			changes[r.values["k"]] = append(changes[r.values["k"]], r)
		}
	}
	out := stream{fields: []string{"k", "n", "t", "line", "x", "y"}}
	for _, l := range w.lives(0, false) {
		pending, changed := slices.SortedFunc(slices.Values(changes[l.key]), byTime), time.Time{}
		var values [3]any
		for _, r := range l.rows {
			for ; len(pending) > 0 && !pending[0].time.After(r.time); pending = pending[1:] {
				if pending[0].time.Sub(changed) >= ttl {
					values = [3]any{}
				}
				field := pending[0].values["n"].(int64)
				current, _ := values[field].(time.Time)
				values[field], changed = later(current, pending[0].values["t"].(time.Time)), pending[0].time
			}
			if r.time.Sub(changed) >= ttl {
				values = [3]any{}
			}
			out.put(r.values, values[0], values[1])
		}
	}
	return w.add(w.fleet.name, fmt.Sprintf("join: {with: %s, on: k, kind: asof, ttl: %v}", right.name, ttl), out)
}
