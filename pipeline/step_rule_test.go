package pipeline_test

import (
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
)

func parseRule(steps string) (*pipeline.Spec, error) {
	specs, err := pipeline.Parse("p.yaml", []byte(`steps:
- read: {url: in, fields: {k: string, n: int, t: time}, time: t, follow: true}
- `+steps+`
- write: {url: "-"}`), lookupEnv)
	if err != nil {
		return nil, err
	}
	return specs[0], nil
}

func TestFaultyRulesAreExplained(t *testing.T) {
	for steps, want := range map[string]string{
		"alert: {by: k}":                                    `the key "when" is missing`,
		"alert: {when: n}":                                  `"when" must be true or false`,
		"alert: {when: n > 1, hold: 1m}":                    `unknown key "hold"`,
		"alert: {when: n > 1, for: 1m, ttl: 1m}":            `"ttl" must be longer than "for"`,
		"alert: {when: n > 1, for: 1m, order: input}":       `remove "order"`,
		"{alert: {when: n > 1}, partitioning: tsa}":         "tsa cannot split a key",
		"alert: {when: n > 1}\n- alert: {when: n > 2}":      `adds the field "alert", which its input has already`,
		"aggregate: {by: k}\n- alert: {when: k > 'a'}":      `which the rows of "aggregate" do not have`,
		"alert: {when: n > 1}\n- silence: {for: 1m}":        `has to come before "alert"`,
		"silence: {for: 1ms}":                               "100ms or more",
		"silence: {for: 1m, ttl: 1h}":                       "no keys to forget",
		"silence:":                                          `"silence" must be a mapping`,
		"states: {start: a, transitions: []}":               "from 1 to 64 items",
		"states: {start: a, transitions: [to: b]}":          `either "when"`,
		"states: {start: a, transitions: [n > 1]}":          "must be a mapping",
		"aggregate: {by: k, window: {tumble: 1m}, ttl: 1h}": `remove "ttl"`,
		"aggregate: {by: k, emit: 1m, ttl: 1s}":             "forgotten before it is written",

		"{from: read, join: {with: read, on: k, within: 1m, ttl: 1h}}":                  `"ttl" goes with "kind: asof"`,
		"states: {start: idle, transitions: {from: idel, to: b, when: n > 1}}":          `unknown state "idel"; did you mean "idle"?`,
		"states: {start: a, transitions: [{to: b, after: 1m}, {to: a, after: 1m}]}":     `add a "ttl"`,
		"sequence: {steps: [{when: n > 1, absent: true}, when: n > 2]}":                 "use a silence step",
		"sequence: {steps: [when: n > 1, {when: n > 2, absent: true}]}":                 `with a "within"`,
		"sequence: {steps: [when: n > 1, {when: n > 2, optional: true}]}":               "cannot be optional",
		"sequence: {steps: {when: n > 1, optional: true}}":                              "cannot be optional",
		"sequence: {steps: {when: n > 1, times: {min: 3}}}":                             "write times: 3",
		"sequence: {steps: {name: n, when: n > 1}}":                                     `a field is also named "n"`,
		"sequence: {steps: {name: a-b, when: n > 1}}":                                   "a word of letters",
		"sequence: {steps: [{name: low, when: n > 1}, when: n > low.nn]}":               `"low.nn"; did you mean "low.n"?`,
		"sequence: {steps: [when: n > high.n, {name: high, when: n > 1}]}":              `unknown field "high"`,
		"sequence: {steps: {name: a, when: n > 1}, compute: {x: n}}":                    "write NAME.n",
		"sequence: {steps: [{name: a, when: n > 1}, {name: a, when: n > 2}], limit: 5}": `also named "a"`,
	} {
		if _, err := parseRule(steps); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", steps, err, want)
		}
	}
}

func TestEditsThatConcernTwoSteps(t *testing.T) {
	// These differ only in what is no trait, and have one source and one sink.
	const twins = `{name: warn, alert: {when: n > 1, for: 1m}}
- {name: page, from: read, alert: {when: n > 1, for: 1h}}
- {from: [warn, page], select: [k]}`
	for _, c := range []struct {
		steps, old, edited string
		lost               bool
	}{
		{twins, "n > 1", "n > 2", false},
		{"silence: {for: 1m}\n- aggregate: {by: silence, window: {tumble: 1h}}", "1m", "2m", true},
	} {
		before, err := parseRule(c.steps)
		after, editErr := parseRule(strings.Replace(c.steps, c.old, c.edited, 1))
		if err != nil || editErr != nil {
			t.Fatal(err, editErr)
		}
		if got := pipeline.Compare(before, after); got.StateLost != c.lost {
			t.Errorf("%s to %q: got %+v", c.steps, c.edited, got)
		}
	}
}

func TestEditsOfRules(t *testing.T) {
	const (
		alert    = "alert: {by: k, when: n > 1, for: 1m}"
		sequence = "sequence: {steps: [{name: a, when: n > 1}, when: n > a.n + 5]}"
	)
	for _, c := range []struct{ steps, old, edited, want string }{
		{alert, "n > 1", "n > 2", "alert changed kept"},
		{alert, "1m", "2m", "alert changed kept"},
		{alert, "1m", "1m, ttl: 1h", "alert changed kept"},
		{alert, "1m", "1m, ends: true", "alert changed kept"},
		{alert, "by: k", "by: n", "alert changed lost its keys and input's fields changed"},
		{"states: {start: a, transitions: {to: b, after: 1m}}", "1m", "2m", "states changed kept"},
		{"silence: {for: 1m}\n- aggregate: {by: silence}", "1m", "2m", "silence changed kept"},
		{"states: {start: a, transitions: {to: b, when: n > 1}}", "n > 1", "n > 2", "states changed kept"},
		{sequence, "n > 1", "n > 2", "sequence changed kept"},
		{sequence, "+ 5", "+ 6", "sequence changed kept"},
		{sequence, "5]", "5], within: 1m, limit: 9", "sequence changed kept"},
		{sequence, "n > a.n + 5", "t > a.t", "sequence changed lost its input's fields changed"},
		{"aggregate: {by: k, ttl: 1h}", ", ttl: 1h", "", `aggregate changed lost its "emit" and "ttl" changed`},
	} {
		before, err := parseRule(c.steps)
		after, editErr := parseRule(strings.Replace(c.steps, c.old, c.edited, 1))
		if err != nil || editErr != nil {
			t.Fatal(err, editErr)
		}
		if got := summary(t, pipeline.Compare(before, after)); got != c.want {
			t.Errorf("%s to %q: got %q, want %q", c.steps, c.edited, got, c.want)
		}
	}
}
