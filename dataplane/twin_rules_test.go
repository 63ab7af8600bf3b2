package dataplane_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"
)

// ruleTwin makes up a pipeline in which rules, and steps with a ttl, read one fleet of devices.
type ruleTwin struct {
	*twin
	fleet *stream
	// heard has the times of all the source's records, in order.
	heard []time.Time
}

// newRuleTwin has two kinds of step, and four seeds in a row have them all.
func newRuleTwin(random *rand.Rand, seed uint64, url string, rate, records int) *ruleTwin {
	w := &ruleTwin{twin: &twin{random: random, endless: seed/4%3 != 1}}
	if w.endless {
		w.pace = fmt.Sprintf(", replay: {rate: %d}", rate)
	}
	w.readFleet(url, records)
	pairs := [][]func() *stream{{w.alert, w.attributes}, {w.states, w.sequence}, {w.silence, w.counts}, {w.sequence, w.totals}}
	for _, step := range pairs[seed%4] {
		made := step()
		if w.write(made); slices.Contains([]string{"alert_at", "state_at", "silence_at"}, made.fields[len(made.fields)-1]) {
			w.write(w.perMinute(made))
		}
	}
	return w
}

// write stays in the stage of the step above, which keeps the rows of a key in order.
func (w *ruleTwin) write(above *stream) {
	w.outputs = append(w.outputs, w.add("", fmt.Sprintf(`write: {url: "${DIR}/s%d"}`, w.steps+1), *above))
}

// perMinute counts the rows of a rule by their time, which is their last field.
func (w *ruleTwin) perMinute(in *stream) *stream {
	counts, out := map[time.Time]int{}, stream{fields: []string{"window_start", "window_end", "rows"}}
	for _, r := range in.rows {
		counts[r.values[in.fields[len(in.fields)-1]].(time.Time).Truncate(time.Minute)]++
	}
	for start, count := range counts {
		out.put(map[string]any{}, start, start.Add(time.Minute), count)
	}
	return w.add(in.name, "aggregate: {window: {tumble: 1m}, compute: {rows: count()}}", out)
}

// readFleet has a source that pauses now and then. Times are round, so records often lie exactly on a deadline.
func (w *ruleTwin) readFleet(url string, records int) {
	fleet, lateness := stream{fields: []string{"k", "n", "t", "line"}}, pick(w.random, 0, 10*time.Second)
	now := time.Date(2006, 1, 2, 0, 0, 0, 0, time.UTC)
	var newest, watermark time.Time
	for line := 1; line <= records; line++ {
		instant := now
		if line > 2 {
			if now = now.Add(pick(w.random, 0, 0, time.Second, 5*time.Second)); w.random.IntN(150) == 0 {
				now = now.Add(pick(w.random, 30, 55, 60, time.Duration(300)) * time.Second)
			}
			instant = now.Add(-pick(w.random, 0, 0, 0, 0, 0, 0, 5*time.Second, 30*time.Second))
		}
		if line > 2 && w.endless {
			watermark = newest.Add(-lateness)
		}
		values := map[string]any{
			"k": pick[any](w.random, "hot", "hot", "hot", "hot", "a key that is too long to pack", fmt.Sprint("k", w.random.IntN(8))),
			"n": w.random.Int64N(10), "t": instant, "line": line,
		}
		if w.random.IntN(10) == 0 {
			values[pick(w.random, "k", "n")] = nil
		}
		r := row{values: values, line: line, time: instant, watermark: watermark, position: []int{line}}
		newest, w.heard = later(newest, instant), append(w.heard, later(instant, watermark))
		w.input, fleet.rows = append(w.input, canonical(values, fleet.fields)), append(fleet.rows, r)
	}
	slices.SortFunc(w.heard, time.Time.Compare)
	w.fleet = w.add("", fmt.Sprintf(`read: {url: %q, fields: {k: string, n: int, t: time, line: int}, time: t, lateness: %v%s}`,
		url, lateness, w.pace), fleet)
}

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

// life is the records of a key from its first until it is forgotten, or until the input ends.
type life struct {
	key     any
	rows    []row
	until   time.Time
	expired bool
}

// lives sorts the fleet's records. Late ones are rejected or, if lenient, moved up to the watermark.
func (w *ruleTwin) lives(ttl time.Duration, lenient bool) (lives []life) {
	byKey := map[any][]row{}
	for _, r := range w.fleet.rows {
		if r.time.Before(r.watermark) && !lenient {
			w.reject(r)
			continue
		}
		r.time = later(r.time, r.watermark)
		byKey[r.values["k"]] = append(byKey[r.values["k"]], r)
	}
	end := w.heard[len(w.heard)-1].Add(1)
	for key, rows := range byKey {
		slices.SortFunc(rows, byTime)
		first := 0
		for i, r := range rows {
			next := end
			if i+1 < len(rows) {
				next = rows[i+1].time
			}
			if expiry := r.time.Add(ttl); ttl > 0 && !next.Before(expiry) {
				lives, first = append(lives, life{key, rows[first : i+1], expiry, true}), i+1
			} else if i+1 == len(rows) {
				lives = append(lives, life{key, rows[first:], end, false})
			}
		}
	}
	return lives
}

// someTTL returns one that is longer than any rule's wait, or none, and how a step says so.
func (w *ruleTwin) someTTL() (time.Duration, string) {
	if ttl := pick(w.random, 0, 65*time.Second, 100*time.Second); ttl > 0 {
		return ttl, fmt.Sprint(", ttl: ", ttl)
	}
	return 0, ""
}

// put adds a row that has these values in its last fields, and otherwise those of a record.
func (s *stream) put(record map[string]any, own ...any) {
	values := maps.Clone(record)
	for i, value := range own {
		values[s.fields[len(s.fields)-len(own)+i]] = value
	}
	s.rows = append(s.rows, row{values: values})
}

func (l life) keyAlone() map[string]any { return map[string]any{"k": l.key} }

// between reports whether a record's n is in [low, high].
func (r row) between(low, high int64) bool {
	n, ok := r.values["n"].(int64)
	return ok && low <= n && n <= high
}

// firstBetween returns the rows from the first whose n is in [low, high].
func firstBetween(rows []row, low, high int64) []row {
	for len(rows) > 0 && !rows[0].between(low, high) {
		rows = rows[1:]
	}
	return rows
}

func (w *ruleTwin) alert() *stream {
	ttl, settings := w.someTTL()
	hold, ends := pick(w.random, 0, 5*time.Second, 30*time.Second), pick(w.random, false, true, true)
	clearing := pick[int64](w.random, 1, 3)
	if clearing < 3 {
		settings += ", until: n <= 1"
	}
	out := stream{fields: []string{"k", "n", "t", "line", "alert", "alert_since", "alert_at"}}
	for _, l := range w.lives(ttl, false) {
		for rest := firstBetween(l.rows, 4, 9); len(rest) > 0; rest = firstBetween(rest, 4, 9) {
			since, last := rest[0].time, rest[0]
			due := since.Add(hold)
			for rest = rest[1:]; len(rest) > 0 && rest[0].time.Before(due) && !rest[0].between(0, 3); rest = rest[1:] {
				if rest[0].between(4, 9) {
					last = rest[0]
				}
			}
			if len(rest) > 0 && rest[0].time.Before(due) || due.After(l.until) {
				continue
			}
			out.put(last.values, "raised", since, due)
			if rest = firstBetween(rest, 0, clearing); ends && len(rest) > 0 {
				out.put(rest[0].values, "cleared", since, rest[0].time)
			} else if ends && l.expired {
				out.put(l.keyAlone(), "expired", since, l.until)
			}
		}
	}
	return w.add(w.fleet.name, fmt.Sprintf("alert: {by: k, when: n > 3, for: %v, ends: %t%s}", hold, ends, settings), out)
}

func (w *ruleTwin) states() *stream {
	ttl, settings := w.someTTL()
	wait := pick(w.random, 5*time.Second, 30*time.Second)
	out := stream{fields: []string{"k", "n", "t", "line", "from_state", "to_state", "state_since", "state_at"}}
	for _, l := range w.lives(ttl, false) {
		state, since, last := "idle", l.rows[0].time, l.rows[0].values
		move := func(to string, now time.Time) {
			out.put(last, state, to, since, now)
			state, since = to, now
		}
		pass := func(now time.Time) {
			for _, timeout := range [][2]string{{"busy", "stuck"}, {"stuck", "lost"}} {
				if state == timeout[0] && !since.Add(wait).After(now) {
					move(timeout[1], since.Add(wait))
				}
			}
		}
		for _, r := range l.rows {
			pass(r.time)
			if last = r.values; (state == "idle" || state == "busy") && r.between(8, 9) {
				move("busy", r.time)
			} else if state != "idle" && (r.between(0, 0) || r.between(9, 9)) {
				move("idle", r.time)
			}
		}
		if pass(l.until); l.expired && state != "idle" {
			last = l.keyAlone()
			move("expired", l.until)
		}
	}
	return w.add(w.fleet.name, fmt.Sprintf("states: {by: k, start: idle%s, transitions: ["+
		"{from: [idle, busy], to: busy, when: n > 7}, {from: busy, to: stuck, after: %v}, "+
		"{from: stuck, to: lost, after: %[2]v}, {to: idle, when: n %% 9 == 0}]}", settings, wait), out)
}

func (w *ruleTwin) silence() *stream {
	ttl, settings := w.someTTL()
	patience, ends := pick(w.random, 40*time.Second, time.Minute), pick(w.random, false, true)
	out := stream{fields: []string{"k", "silence", "silence_since", "silence_at"}}
	pauses := w.pauses(&out, patience, ends)
	for _, l := range w.lives(ttl, true) {
		for i, r := range l.rows {
			deadline, next, last := silenceDeadline(r.time, patience, pauses), l.until, i+1 == len(l.rows)
			if !last {
				next = l.rows[i+1].time
			}
			reported := next.After(deadline)
			if reported {
				out.put(l.keyAlone(), "silent", r.time, deadline)
			}
			if reported && ends && !last {
				out.put(l.keyAlone(), "back", r.time, next)
			} else if last && l.expired && (ends || !reported) {
				out.put(l.keyAlone(), "expired", r.time, next)
			}
		}
	}
	return w.add(w.fleet.name, fmt.Sprintf("silence: {by: k, for: %v, ends: %t%s}", patience, ends, settings), out)
}

// pauses returns the outages and lulls of the source, and puts the rows about the outages.
func (w *ruleTwin) pauses(out *stream, patience time.Duration, ends bool) (pauses [][2]time.Time) {
	busy := 0
	for i, start := range w.heard[:len(w.heard)-1] {
		end := w.heard[i+1]
		if busy++; end.Sub(start) <= patience/4 {
			continue
		}
		if end.Sub(start) > patience {
			if out.put(map[string]any{}, "source_down", start, start.Add(patience)); ends {
				out.put(map[string]any{}, "source_back", start, end)
			}
		}
		if end.Sub(start) > patience || busy >= 100 {
			pauses = append(pauses, [2]time.Time{start, end})
		}
		busy = 0
	}
	return pauses
}

func silenceDeadline(from time.Time, patience time.Duration, pauses [][2]time.Time) time.Time {
	var lull time.Duration
	for _, pause := range pauses {
		switch length := pause[1].Sub(pause[0]); {
		case pause[0].Before(from) || !pause[0].Before(from.Add(patience+lull)):
		case length > patience:
			from, lull = pause[1], 0
		default:
			lull = max(lull, length)
		}
	}
	return from.Add(patience + lull)
}
