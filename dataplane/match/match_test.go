package match

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

const fields = "fields: {id: string, kind: string, n: int, x: float, at: time}"

// rule is a pipeline as a member, and as its definition for running it alone.
type rule struct {
	*pipeline.Member
	definition pipeline.Definition
}

// rulesOf takes the URL that each pipeline reads, and then its steps, with a newline after each.
func rulesOf(tb testing.TB, texts []string) (rules []rule) {
	tb.Helper()
	var file []byte
	for i, text := range texts {
		url, steps, _ := strings.Cut(text, "\n")
		file = fmt.Appendf(file, "---\nname: r%d\nsteps:\n- {name: in, read: {url: %q, %s}}\n%s- write: {url: -}\n",
			i, url, fields, steps)
	}
	definitions, err := pipeline.Define("rules.yaml", file, nil, "/")
	if err != nil {
		tb.Fatal(err)
	}
	for member := range pipeline.NewCatalogue().Members(definitions) {
		if member.Shape == nil {
			tb.Fatal(member.Alone)
		}
		rules = append(rules, rule{member, definitions[len(rules)]})
	}
	return rules
}

func decode(r rule, lines []string) *record.Batch {
	read := r.Shape.Spec.Steps[0].Operation.(*pipeline.Read)
	text := append(make([]byte, 0, 1<<16+100*len(lines)), strings.Join(lines, "\n")+"\n"...)
	batch, _ := format.NewDecoder(read).Decode(record.Origin{FirstLine: 1, Text: text}, new(record.Arena))
	batch.Lines = nil
	for row := range batch.Rows {
		batch.Lines = append(batch.Lines, uint32(row))
	}
	return &batch
}

func topicColumn(topics []string) *record.Column {
	column := &record.Column{Type: record.String}
	for _, topic := range topics {
		column.Spans = append(column.Spans, record.Span{Start: uint32(len(column.Text)), End: uint32(len(column.Text) + len(topic))})
		column.Text = append(column.Text, topic...)
	}
	return column
}

// journal holds what has reached each place of one pipeline, in order.
type journal map[string][]string

func (j journal) add(place string, batch *record.Batch, row, firstColumn int, more string) {
	values := []any{"line", batch.Lines[row], more}
	for _, column := range batch.Columns[firstColumn:] {
		switch {
		case column.IsNull(row):
			values = append(values, nil)
		case column.Type == record.String:
			values = append(values, fmt.Sprintf("%q", column.Bytes(row)))
		case column.Type == record.Float:
			values = append(values, column.Floats[row])
		default:
			values = append(values, column.Ints[row])
		}
	}
	j[place] = append(j[place], fmt.Sprintln(values...))
}

// loner is the twin: it runs the leading steps of one pipeline, compiled as itself, on every row.
type loner struct {
	spec  *pipeline.Spec
	arena record.Arena
	journal
}

func (l *loner) Arena() *record.Arena { return &l.arena }
func (*loner) Filtered(int)           {}

func (*loner) RejectLate(*pipeline.Step, record.Schema, *record.Batch, []record.Failure) {}

func (l *loner) Reject(at *pipeline.Step, _ record.Schema, batch *record.Batch, failures []record.Failure) {
	for _, failure := range failures {
		l.add(fmt.Sprint("rejected by ", slices.Index(l.spec.Steps, at)), batch, failure.Row, 0, failure.Reason)
	}
}

func (l *loner) run(from *pipeline.Step, batch *record.Batch) {
	for _, to := range from.To {
		if isLeading(to) {
			all := step.Needs{Columns: slices.Repeat([]bool{true}, len(to.Output)), Lines: true}
			step.Fuse(to, all, l, func(output *record.Batch) { l.run(to, output) })(batch)
			continue
		}
		for row := range batch.Rows {
			l.add(fmt.Sprint(slices.Index(l.spec.Steps, to), " by ", slices.Index(to.From, from)), batch, row, 0, "")
		}
	}
}

func subscribes(filter, topic string) bool {
	pattern := strings.NewReplacer(`/#`, `(/.*)?`, `#`, `.*`, `\+`, `[^/]*`).Replace(regexp.QuoteMeta(filter))
	return filter == "" || regexp.MustCompile("^"+pattern+"$").MatchString(topic) && (topic[0] != '$' || filter[0] == '$')
}

func alone(t *testing.T, r rule, batch *record.Batch, topics []string) journal {
	t.Helper()
	spec, err := r.definition.Parse()
	if err != nil {
		t.Fatal(err)
	}
	l, heard, rows := &loner{spec: spec, journal: journal{}}, map[string]bool{}, []uint32{}
	for row, topic := range topics {
		if _, known := heard[topic]; !known {
			heard[topic] = subscribes(r.Topic, topic)
		}
		if heard[topic] {
			rows = append(rows, uint32(row))
		}
	}
	own := batch.Take(rows, &l.arena)
	l.run(spec.Steps[0], &own)
	return l.journal
}

// witness is a Task that keeps a journal for each slot, if it has rules.
type witness struct {
	tb                 testing.TB
	arena              record.Arena
	rules              []rule
	journals           []journal
	delivered, charged int
}

func newWitness(tb testing.TB, rules []rule) *witness {
	tb.Helper()
	w := &witness{tb: tb, rules: rules}
	for range rules {
		w.journals = append(w.journals, journal{})
	}
	return w
}

func (w *witness) Arena() *record.Arena                 { return &w.arena }
func (w *witness) Spent(slots []int64, _ time.Duration) { w.charged += len(slots) }

func (w *witness) Deliver(shape *pipeline.Shape, to *pipeline.Step, input int, batch *record.Batch) {
	if w.delivered += batch.Rows; w.rules == nil {
		return
	}
	if batch.Rows > pieceRows || !slices.IsSorted(batch.Lines) {
		w.tb.Errorf("a piece has %d rows, from the lines %v", batch.Rows, batch.Lines)
	}
	for row, slot := range batch.Columns[0].Ints {
		if w.rules[slot].Shape != shape {
			w.tb.Errorf("member %d is given to another shape", slot)
		}
		w.journals[slot].add(fmt.Sprint(slices.Index(shape.Spec.Steps, to), " by ", input), batch, row, 1, "")
	}
}

func (w *witness) Reject(to Audience, _ *pipeline.Step, batch *record.Batch, failures []record.Failure) {
	for slot := range to.Slots() {
		if w.rules == nil {
			return
		}
		place, ok := Concerns(w.rules[slot].Member, to.Mark)
		if !ok {
			w.tb.Errorf("member %d does not know a mark of its own", slot)
		}
		for _, failure := range failures {
			w.journals[slot].add(fmt.Sprint("rejected by ", place), batch, failure.Row, 1, failure.Reason)
		}
	}
}

type inventor struct{ *rand.Rand }

func (g inventor) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

// condition has #s, #i, #f and #t where its literals go.
func (g inventor) condition(depth int) string {
	if depth > 0 && g.IntN(3) > 0 {
		return "(" + g.condition(depth-1) + g.oneOf(" && ", " && ", " || ") + g.condition(depth-1) + ")"
	}
	return g.oneOf(`id == #s`, `#s == kind`, `id in [#s, #s]`, `n == #i`, `n == #f`, `x == #i`, `n in [#i, #f]`,
		`x in [#i, #f]`, `x > #f`, `x <= #i`, `#f < n`, `#i <= x < #f`, `n in #i..#i`, `at >= #t`, `at == #t`,
		`id startsWith #s`, `lower(id) == #s`, `n % #i == 1`, `x * #f > #f`,
		`int(kind) == #i`, `id != #s`, `not (x > #f)`, `id > #s`, `x == nil`, `id not in [#s]`, `(n ?? #i) == #i`)
}

func (g inventor) steps() string {
	var steps strings.Builder
	for i := range g.IntN(4) {
		steps.WriteString(g.oneOf("- filter: '"+g.condition(2)+"'\n", "- filter: '"+g.condition(1)+"'\n",
			"- filter: '"+g.condition(0)+"'\n",
			g.oneOf("- map: {x: x * #f}\n", "- map: {id: '#s'}\n", "- map: {kind: lower(id)}\n", "- map: {n: n + #i}\n",
				fmt.Sprintf("- map: {tag%d: '#s'}\n", i), "- select: [x, n, kind, id, at]\n", "- flatmap: {kind: words(id)}\n")))
	}
	return steps.String() + g.oneOf("", "", "- aggregate: {compute: {n: count()}}\n",
		"- write: {url: a}\n- {from: in, filter: 'id == #s'}\n",
		"- {name: a, select: [id, n]}\n- {name: b, from: in, select: [n, id]}\n- {from: [a, b], filter: n > #i}\n")
}

func (g inventor) rules(withTopics bool) (texts []string) {
	for range 4 {
		steps := g.steps()
		for range 6 {
			url := "in.json"
			if withTopics {
				url = "mqtt://broker/" + g.oneOf("a/b", "a/c", "a/+", "+/b", "#", "a/#", "a/b/#", "+", "+/+/c", "$SYS/#", "/+")
			}
			texts = append(texts, url+"\n"+regexp.MustCompile(`#[sift]`).ReplaceAllStringFunc(steps, func(mark string) string {
				return map[string]string{
					"#s": g.oneOf(`"a"`, `"ab"`, `"b"`, `""`, `"1"`), "#i": g.oneOf("0", "1", "2", "-1", "9007199254740993"),
					"#f": g.oneOf("0.0", "1.0", "1.5", "-1", "2"), "#t": g.oneOf(`"2024-01-01"`, `"2024-01-02"`),
				}[mark]
			}))
		}
	}
	return texts
}

func (g inventor) records(count int) (lines, topics []string) {
	for range count {
		lines = append(lines, fmt.Sprintf(`{"id":%s,"kind":%s,"n":%s,"x":%s,"at":%s}`,
			g.oneOf(`"a"`, `"ab"`, `"A"`, `"b"`, `"a b"`, `""`, "null"), g.oneOf(`"a"`, `"b"`, `"1"`, `"2"`, "null"),
			g.oneOf("0", "1", "2", "-1", "9007199254740993", "9007199254740992", "9223372036854775807", "null"),
			g.oneOf("0", "-0.0", "1", "1.5", "2", "-1", "9007199254740992", "1.7e308", "null"),
			g.oneOf(`"2024-01-01T00:00:00Z"`, `"2024-01-02T00:00:00.000000001Z"`, "null")))
		topics = append(topics, g.oneOf("a/b", "a/c", "a", "a/b/c", "z/b", "/b", "a/", "$SYS/b"))
	}
	return lines, topics
}

func TestEachMemberGetsWhatItWouldAlone(t *testing.T) {
	for seed := range uint64(24) {
		checkAgainstLoners(t, seed)
	}
}

// checkAgainstLoners adds some random rules and matches, and then takes out half and matches again.
func checkAgainstLoners(t *testing.T, seed uint64) {
	t.Helper()
	g, withTopics := inventor{rand.New(rand.NewPCG(seed, 2))}, seed%3 == 0
	texts := g.rules(withTopics)
	rules, index := rulesOf(t, texts), New()
	lines, topics := g.records(60)
	batch, column := decode(rules[0], lines), (*record.Column)(nil)
	if withTopics {
		column = topicColumn(topics)
	}
	w, present := newWitness(t, rules), map[int]bool{}
	matcher := index.NewMatcher(w)
	for round := range 2 {
		for _, slot := range g.Perm(len(rules))[:len(rules)/(1+round)] {
			if present[slot] = !present[slot]; present[slot] {
				index.Add(uint32(slot), rules[slot].Member)
			} else {
				index.Remove(uint32(slot))
			}
		}
		w.journals = newWitness(t, rules).journals
		matcher.Match(batch, column)
		for slot, r := range rules {
			want := journal{}
			if present[slot] {
				want = alone(t, r, batch, topics)
			}
			if !reflect.DeepEqual(w.journals[slot], want) {
				t.Fatalf("seed %d: %s\ngot  %q\nwant %q", seed, texts[slot], w.journals[slot], want)
			}
		}
	}
	for slot := range maps.Keys(present) {
		index.Remove(uint32(slot))
	}
	if left := len(index.levels) + len(index.shared) + len(index.leaves) + len(index.root.tables) + len(index.topics.exact) +
		len(index.topics.root.next); left > 0 || index.whole != nil {
		t.Fatalf("seed %d: %d parts of the index outlive its members", seed, left)
	}
}

// numbered returns an index of rules that differ in a number n, which a form has as %[1]d, n/32 as %[2]d and n%32 as %[3]d.
func numbered(tb testing.TB, count int, form string) (*Index, []rule) {
	tb.Helper()
	texts, index := make([]string, count), New()
	for n := range texts {
		texts[n] = strings.NewReplacer("%[1]d", fmt.Sprint(n), "%[2]d", fmt.Sprint(n/32), "%[3]d", fmt.Sprint(n%32)).Replace(form)
	}
	rules := rulesOf(tb, texts)
	for slot, r := range rules {
		index.Add(uint32(slot), r.Member)
	}
	return index, rules
}

func TestARecordCostsOnlyTheMembersThatItMatches(t *testing.T) {
	for _, form := range []string{
		"in\n- filter: id == \"d%[1]d\" && x > 5\n",
		"in\n- filter: kind == \"k\" && n == %[1]d\n",
		"in\n- filter: x == %[2]d && n % 32 == %[3]d\n",
		"in\n- filter: id in [\"d%[1]d\", \"e%[1]d\"] || kind == \"k%[1]d\"\n",
		"in\n- filter: kind == \"k\" && %[1]d <= n && n < %[1]d.5\n",
		"in\n- filter: id == \"d%[1]d\" && 100 / x > 1\n",
		"in\n- filter: id + \"/\" startsWith \"d%[1]d/\"\n",
		"in\n- map: {f: x * 1.8 + 32}\n- filter: kind == \"k\"\n- filter: id == \"d%[1]d\" && f > 0\n",
		"in\n- map: {rule: '\"r%[1]d\"', off: x - %[1]d}\n- filter: x > -%[1]d\n- filter: id == \"d%[1]d\"\n",
		"in\n- flatmap: {word: 'split(id, \" \")'}\n- filter: word == \"d%[1]d\"\n",
		"mqtt://broker/site/+/d%[1]d/#\n- filter: x > 5\n",
	} {
		index, rules := numbered(t, 320, form)
		w := newWitness(t, nil)
		var topics *record.Column
		if rules[0].Topic != "" {
			topics = topicColumn([]string{"site/a/d200/temp"})
		}
		index.NewMatcher(w).Match(decode(rules[0], []string{`{"id":"d200","kind":"k","n":200,"x":6}`}), topics)
		if w.delivered != 1 || w.charged < 1 || w.charged > 3 {
			t.Errorf("%d rows are delivered, and %d steps of single members run, for\n%s", w.delivered, w.charged, form)
		}
	}
}

func TestEditsAreSafeBesideTasks(t *testing.T) {
	const steady = 100
	index, rules := numbered(t, 2*steady, "in\n- filter: x > -%[1]d\n- map: {n: n + %[3]d}\n")
	batch := decode(rules[0], slices.Repeat([]string{`{"n":1,"x":1}`}, 50))
	var tasks sync.WaitGroup
	for range 2 {
		tasks.Go(func() {
			w := newWitness(t, rules)
			index.NewMatcher(w).Match(batch, nil)
			for slot, got := range w.journals[:steady] {
				if len(got["3 by 0"]) != batch.Rows {
					t.Errorf("member %d, which was not edited, got %d rows", slot, len(got["3 by 0"]))
				}
			}
		})
	}
	for edit := range 5000 {
		slot := steady + edit%steady
		index.Remove(uint32(slot))
		index.Add(uint32(slot), rules[slot].Member)
	}
	tasks.Wait()
}

func BenchmarkMatch(b *testing.B) {
	const members, rows = 100_000, 1000
	index, rules := numbered(b, members, "in\n- filter: id == \"d%[1]d\" && x > %[3]d.5\n")
	var lines []string
	for row := range rows {
		lines = append(lines, fmt.Sprintf(`{"id":"d%d","x":40}`, row*97%members))
	}
	batch, matcher := decode(rules[0], lines), index.NewMatcher(newWitness(b, nil))
	b.ReportAllocs()
	for b.Loop() {
		matcher.Match(batch, nil)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/record")
}
