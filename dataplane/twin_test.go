package dataplane_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// twin makes up a pipeline step by step, and works out what each step gives, one row at a time.
type twin struct {
	random  *rand.Rand
	endless bool
	// source is the URL of the input, and pace the rest of the read step.
	source, pace string
	yaml         strings.Builder
	steps        int
	input        []string
	// rejects holds "step:line" for each record that must be rejected.
	rejects []string
	outputs []*stream
}

// row holds strings, int64s, float64s, times and nils.
type row struct {
	values          map[string]any
	line            int
	time, watermark time.Time
}

// stream is the output of a step.
type stream struct {
	name   string
	fields []string
	rows   []row
	// timed streams can be windowed, and ordered ones keep the order of the input.
	timed, ordered bool
	// updatedBy is set for a stream in which a row replaces the earlier ones with the same values of these fields.
	updatedBy []string
}

const twinLateness = 20 * time.Second

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (w *twin) add(from, operation string, result stream) *stream {
	w.steps++
	result.name = fmt.Sprint("s", w.steps)
	fmt.Fprintf(&w.yaml, "  - name: %s\n    %s\n", result.name, operation)
	if from != "" {
		fmt.Fprintf(&w.yaml, "    from: [%s]\n", from)
		w.yaml.WriteString(pick(w.random, "", "", "", "    cost: 1us\n", "    parallelism: {min: 1, max: 8}\n"))
	}
	return &result
}

func (w *twin) reject(r row) { w.rejects = append(w.rejects, fmt.Sprintf("s%d:%d", w.steps+1, r.line)) }

func (w *twin) read(records int) *stream {
	result := stream{fields: []string{"k", "n", "f", "t", "text"}, timed: true, ordered: true}
	words := []string{"the", "The", "ÉTÉ", "naïve", "İstanbul", "мир", "a", "“quoted”", "x1y", "pneumonoultramicroscopic", ""}
	now := time.Date(2006, 1, 2, 0, 0, 0, 0, time.UTC)
	var newest, watermark time.Time
	for line := 1; line <= records; line++ {
		instant := now
		if line > 2 {
			if w.random.IntN(100) == 0 {
				w.input = append(w.input, `{"k": "broken`)
				w.reject(row{line: line})
				continue
			}
			// Round steps often put a watermark exactly on the end of a window.
			now = now.Add(time.Duration(w.random.IntN(4)) * 250 * time.Millisecond)
			instant, watermark = now.Add(-pick(w.random, 0, 0, 0, 5*time.Second, 90*time.Second)), newest.Add(-twinLateness)
		}
		values := map[string]any{
			"k": pick(w.random, "hot", "hot", "hot", "", "a key that is too long to pack", fmt.Sprint("k", w.random.IntN(300))),
			"n": w.random.Int64N(21) - 10, "f": float64(w.random.IntN(64)-32) / 4, "t": instant,
			"text": pick(w.random, words...) + pick(w.random, " ", ", ", "") + pick(w.random, words...) + " " + pick(w.random, words...),
		}
		if w.random.IntN(10) == 0 {
			values[pick(w.random, "k", "n", "f", "text")] = nil
		}
		if instant.After(newest) {
			newest = instant
		}
		w.input = append(w.input, canonical(values, result.fields))
		result.rows = append(result.rows, row{values: values, line: line, time: instant, watermark: watermark})
	}
	return w.add("", fmt.Sprintf(`read: {url: %q, fields: {k: string, n: int, f: float, t: time, text: string}, `+
		`time: t, lateness: %v%s}`, w.source, twinLateness, w.pace), result)
}

// formula is an expression of one field that is null when the field is.
type formula struct {
	source, field string
	// value returns nil to reject the record.
	value func(any) any
}

func (w *twin) formulaFor(in *stream, formulas ...formula) (formula, bool) {
	chosen := pick(w.random, formulas...)
	return chosen, slices.Contains(in.fields, chosen.field)
}

// apply calls each with every row that the formula does not reject, and its value.
func (w *twin) apply(in *stream, f formula, each func(row, any)) {
	for _, r := range in.rows {
		if r.values[f.field] == nil {
			each(r, nil)
		} else if value := f.value(r.values[f.field]); value != nil {
			each(r, value)
		} else {
			w.reject(r)
		}
	}
}

func (w *twin) filter(in *stream) *stream {
	f, ok := w.formulaFor(in,
		formula{`n % 3 != 0`, "n", func(v any) any { return v.(int64)%3 != 0 }},
		formula{`k != "hot"`, "k", func(v any) any { return v != "hot" }},
		formula{`len(k) > 3`, "k", func(v any) any { return utf8.RuneCountInString(v.(string)) > 3 }},
		formula{`text contains "the"`, "text", func(v any) any { return strings.Contains(v.(string), "the") }},
		formula{`f > 100`, "f", func(v any) any { return v.(float64) > 100 }},
	)
	if !ok {
		return in
	}
	result := *in
	result.rows = nil
	w.apply(in, f, func(r row, value any) {
		if value == true {
			result.rows = append(result.rows, r)
		}
	})
	return w.add(in.name, fmt.Sprintf("filter: '%s'", f.source), result)
}

// assign is a map or, where the value is a list, a flatmap.
func (w *twin) assign(in *stream, kind, target string, formulas ...formula) *stream {
	f, ok := w.formulaFor(in, formulas...)
	if !ok {
		return in
	}
	result := *in
	result.rows = nil
	if !slices.Contains(in.fields, target) {
		result.fields = append(slices.Clone(in.fields), target)
	}
	w.apply(in, f, func(r row, value any) {
		items, _ := value.([]any)
		if kind == "map" {
			items = []any{value}
		}
		for _, item := range items {
			r.values = maps.Clone(r.values)
			r.values[target] = item
			result.rows = append(result.rows, r)
		}
	})
	return w.add(in.name, fmt.Sprintf("%s: {%s: '%s'}", kind, target, f.source), result)
}

func (w *twin) mapNumber(in *stream) *stream {
	return w.assign(in, "map", "n",
		formula{`n * 2 - 1`, "n", func(v any) any { return v.(int64)*2 - 1 }},
		formula{`len(text)`, "text", func(v any) any { return int64(utf8.RuneCountInString(v.(string))) }},
		formula{`100 % n`, "n", func(v any) any {
			if v == int64(0) {
				return nil
			}
			return 100 % v.(int64)
		}},
	)
}

func (w *twin) mapString(in *stream) *stream {
	return w.assign(in, "map", pick(w.random, "k", "text"),
		formula{`lower(text)`, "text", func(v any) any { return strings.ToLower(v.(string)) }},
		formula{`k + " end"`, "k", func(v any) any { return v.(string) + " end" }},
	)
}

func (w *twin) flatmap(in *stream) *stream {
	words := func(text string) any {
		items := []any{}
		for _, word := range strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) }) {
			items = append(items, word)
		}
		return items
	}
	return w.assign(in, "flatmap", pick(w.random, "k", "text"),
		formula{`words(text)`, "text", func(v any) any { return words(v.(string)) }},
		formula{`words(lower(text))`, "text", func(v any) any { return words(strings.ToLower(v.(string))) }},
	)
}

func (w *twin) someFields(in *stream, least, most int) []string {
	fields := slices.Clone(in.fields)
	w.random.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
	return fields[:min(least+w.random.IntN(most-least+1), len(fields))]
}

func (w *twin) selectFields(in *stream, least int) *stream {
	result := *in
	result.fields = w.someFields(in, least, len(in.fields))
	return w.add(in.name, fmt.Sprintf("select: [%s]", strings.Join(result.fields, ", ")), result)
}

// diamond sends a stream down two paths, with its fields in two orders, and joins them again.
func (w *twin) diamond(in *stream) *stream {
	left, right := w.filter(in), w.selectFields(w.filter(in), len(in.fields))
	result := *left
	result.rows, result.ordered = slices.Concat(left.rows, right.rows), false
	return w.add(left.name+", "+right.name, fmt.Sprintf("select: [%s]", strings.Join(result.fields, ", ")), result)
}

func (w *twin) aggregate(in *stream) *stream {
	var size time.Duration
	options := ""
	if in.timed && w.random.IntN(3) > 0 {
		size = pick(w.random, 7*time.Second, time.Minute, time.Hour)
		options = fmt.Sprintf(", window: {tumble: %v}", size)
	} else if w.endless {
		options = ", emit: 2ms"
	}
	by := slices.DeleteFunc(w.someFields(in, 0, 3), func(field string) bool {
		return field != "k" && field != "f" && field != "text"
	})
	calls := map[string][2]string{"rows": {"count", ""}}
	for _, field := range in.fields {
		if call, ok := map[string][2]string{
			"n": {pick(w.random, "sum", "min", "max", "count"), "n"}, "t": {pick(w.random, "min", "max"), "t"},
			"f": {pick(w.random, "sum", "min", "max"), "f"}, "text": {pick(w.random, "min", "max"), "text"},
		}[field]; ok && !slices.Contains(by, field) {
			calls[field] = call
		}
	}
	if source := pick(w.random, "n", "f"); slices.Contains(in.fields, source) {
		calls["mean"] = [2]string{"avg", source}
	}

	result := stream{fields: slices.Clone(by), timed: size > 0}
	if size > 0 {
		result.fields = append(result.fields, "window_start", "window_end")
	} else if w.endless {
		result.updatedBy = append([]string{}, by...)
	}
	groups := w.group(in, by, size)
	var compute []string
	for _, name := range slices.Sorted(maps.Keys(calls)) {
		result.fields = append(result.fields, name)
		compute = append(compute, fmt.Sprintf("%s: %s(%s)", name, calls[name][0], calls[name][1]))
		for _, group := range groups {
			group.key.values[name] = reduce(calls[name][0], calls[name][1], group.members)
		}
	}
	for _, group := range groups {
		result.rows = append(result.rows, group.key)
	}
	return w.add(in.name,
		fmt.Sprintf("aggregate: {by: [%s], compute: {%s}%s}", strings.Join(by, ", "), strings.Join(compute, ", "), options), result)
}

type group struct {
	key     row
	members []row
}

func (w *twin) group(in *stream, by []string, size time.Duration) map[string]*group {
	groups := map[string]*group{}
	if len(by) == 0 && size == 0 && !w.endless {
		groups["{}"] = &group{key: row{values: map[string]any{}}}
	}
	for _, r := range in.rows {
		key := row{values: map[string]any{}}
		for _, field := range by {
			key.values[field] = r.values[field]
		}
		if size > 0 {
			start := time.Unix(0, r.time.UnixNano()/int64(size)*int64(size)).UTC()
			key.values["window_start"], key.values["window_end"], key.time = start, start.Add(size), start.Add(size-1)
			if w.endless && !start.Add(size).After(r.watermark) {
				w.reject(r)
				continue
			}
		}
		name := canonical(key.values, slices.Collect(maps.Keys(key.values)))
		if groups[name] == nil {
			groups[name] = &group{key: key}
		}
		groups[name].members = append(groups[name].members, r)
	}
	return groups
}

func reduce(function, field string, members []row) any {
	var values []any
	sum := 0.0
	for _, member := range members {
		if value := member.values[field]; value != nil || field == "" {
			values, sum = append(values, value), sum+number(value)
		}
	}
	order := func(a, b any) int {
		if text, ok := a.(string); ok {
			return strings.Compare(text, b.(string))
		}
		return cmp.Compare(number(a), number(b))
	}
	switch {
	case function == "count":
		return int64(len(values))
	case len(values) == 0:
		return nil
	case function == "min":
		return slices.MinFunc(values, order)
	case function == "max":
		return slices.MaxFunc(values, order)
	case function == "avg":
		return sum / float64(len(values))
	case field == "n":
		return int64(sum)
	default:
		return sum
	}
}

// number is exact for the small integers, quarters and whole milliseconds that the twin uses.
func number(value any) float64 {
	switch value := value.(type) {
	case int64:
		return float64(value)
	case float64:
		return value
	case time.Time:
		return float64(value.UnixMilli())
	default:
		return math.NaN()
	}
}

// grow adds some steps after a stream, perhaps with a branch, and ends each branch in a file.
func (w *twin) grow(current *stream, steps int) {
	for ; steps > 0 && current.updatedBy == nil; steps-- {
		if w.random.IntN(6) == 0 {
			w.grow(current, steps/2)
		}
		current = pick(w.random, w.filter, w.mapNumber, w.mapString, w.flatmap, w.diamond, w.aggregate, w.aggregate,
			func(in *stream) *stream { return w.selectFields(in, 1) })(current)
	}
	w.outputs = append(w.outputs, w.add(current.name, fmt.Sprintf(`write: {url: "${DIR}/s%d"}`, w.steps+1), *current))
}

// canonical spells some fields of a row as JSON with sorted keys.
func canonical(values map[string]any, fields []string) string {
	kept := map[string]any{}
	for _, field := range fields {
		kept[field] = values[field]
	}
	text, err := json.Marshal(kept)
	if err != nil {
		panic(err)
	}
	return string(text)
}
