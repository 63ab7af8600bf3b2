package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
)

const twoStreams = `steps:
- {name: paid-for, read: {url: b, fields: {order: int, at: time, by: string}, time: at, follow: true}}
- {name: orders, read: {url: a, fields: {id: int, at: time}, time: at}}
- %s
- write: {url: out/}
- {from: paid-for, write: {url: other/}}
`

func TestKeyedStepsSayWhatIsWrong(t *testing.T) {
	for steps, want := range map[string]string{
		"aggregate: {window: {slide: 1s}}":                      "a window is one of",
		"aggregate: {window: {}}":                               "a window is one of",
		"aggregate: {window: 1m}":                               "must be a mapping",
		"aggregate: {window: {tumble: 1m, count: 3}}":           "a window is one of",
		"aggregate: {window: {slide: 1m, size: 1s}}":            "swap the two",
		"aggregate: {window: {slide: 1ms, size: 1d}}":           "more than 1000000 windows",
		"aggregate: {window: {count: 0}}":                       "1 or more",
		"aggregate: {window: {tumble: 1h, zone: UTC}}":          "whole days",
		"aggregate: {window: {session: 1d, zone: UTC}}":         "goes with tumbling days",
		"aggregate: {window: {tumble: 1d, zone: Mars/Olympus}}": "unknown zone",

		"aggregate: {by: id}\n- aggregate: {by: id, window: {count: 2}}":                   "no set order",
		"aggregate: {by: id}\n- join: {with: paid-for, on: {id: order}, within: 1s}":       "no event time",
		"{from: paid-for, aggregate: {by: at}}\n- join: {with: orders, on: at, within: 0}": "pair the key each time",

		"join: {on: id}":                                                  `"with" is missing`,
		"join: {with: paid, on: id}":                                      `unknown step "paid"`,
		"join: {with: orders, on: id}":                                    "joined with itself",
		"join: {with: paid-for, within: 1s}":                              `"on" is missing`,
		"join: {with: paid-for, on: id, within: 1s}":                      `unknown field "id"`,
		"join: {with: paid-for, on: {id: by}, within: 1s}":                "give them the same type",
		"join: {with: paid-for, on: {id: order}}":                         `needs "within"`,
		"join: {with: paid-for, on: {id: order}, within: 1s, kind: asof}": `remove "within"`,
		"join: {with: paid-for, on: {id: order}, within: 1s, kind: lfet}": `did you mean "left"`,
	} {
		if got := outcome(fmt.Appendf(nil, twoStreams, steps)); !strings.Contains(got, want) || strings.HasPrefix(got, "pipeline") {
			t.Errorf("%s: got %q, want %q", steps, got, want)
		}
	}
}

func TestAJoinNamesAFieldOfBothSidesAfterItsStep(t *testing.T) {
	join := defined(t, fmt.Sprintf(twoStreams, "join: {with: paid-for, on: {id: order}, within: 1s}")).Steps[2]
	if got := strings.Join(join.Output.Names(), " "); got != "id at paid_for_at by" || join.Stage.Partitioning != pipeline.Hash {
		t.Errorf("got %s under %s", got, join.Stage.Partitioning)
	}
}

func TestACountWindowIsSplitOnlyOnRequest(t *testing.T) {
	for asked, want := range map[string]pipeline.Partitioning{"auto": pipeline.Hash, "tsa": pipeline.TSA} {
		step := fmt.Sprintf("{aggregate: {by: id, window: {count: 2}}, partitioning: %s}", asked)
		if got := defined(t, fmt.Sprintf(twoStreams, step)).Steps[2].Stage.Partitioning; got != want {
			t.Errorf("%s gave %s", asked, got)
		}
	}
}

func TestAFileWithNoTimeIsNotJoinedByTimeWithOneThatHasIt(t *testing.T) {
	source := strings.Replace(twoStreams, "{id: int, at: time}, time: at", "{id: int}", 1)
	for _, how := range []string{"within: 1s", "kind: asof"} {
		steps := "select: id\n- join: {with: paid-for, on: {id: order}, " + how + "}"
		if got := outcome(fmt.Appendf(nil, source, steps)); !strings.Contains(got, `"orders" names no "time"`) {
			t.Errorf("%s: got %q", how, got)
		}
	}
}

func TestEditsOfJoinsAndWindows(t *testing.T) {
	source := fmt.Sprintf(twoStreams, `join: {with: paid-for, on: {id: order}, within: 1s}
- aggregate: {by: id, window: {tumble: 1d}, compute: {n: count()}}`)
	const lostWindow = "aggregate changed lost its window changed"
	for _, c := range []struct{ old, edited, want string }{
		{"within: 1s", "within: 1000ms, kind: inner", ""},
		{"within: 1s", "within: 2s", `join changed lost its "within" changed`},
		{"within: 1s", "within: 1s, kind: left", `join changed lost its "kind" changed`},
		{"{id: order}", "{id: order, at: at}", "join changed lost its keys changed"},
		{"by: string", "by: int", "paid-for changed kept; join changed lost its input's fields changed"},
		{"count()", "count(by)", "aggregate changed lost its functions changed"},
		{"tumble: 1d", "slide: 1d, size: 24h", ""},
		{"tumble: 1d", "slide: 1h, size: 1d", lostWindow},
		{"tumble: 1d", "session: 1d", lostWindow},
		{"tumble: 1d", "tumble: 1d, zone: Europe/Berlin", lostWindow},
	} {
		after := defined(t, strings.Replace(source, c.old, c.edited, 1))
		if got := summary(t, pipeline.Compare(defined(t, source), after)); got != c.want {
			t.Errorf("%q to %q: got %q, want %q", c.old, c.edited, got, c.want)
		}
	}
}
