package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
)

const counting = `steps:
- read: {url: "generate://reddit?rate=100&seed=1"}
- filter: score > 0
- aggregate: {by: subreddit, window: {tumble: 1m}, compute: {n: count(), top: max(score+1)}}
- write: {url: out/}
`

// summary leaves out the steps that are unchanged and lose nothing.
func summary(t *testing.T, comparison pipeline.Comparison) string {
	t.Helper()
	var lines []string
	for _, c := range comparison.Steps {
		if c.Change != pipeline.Unchanged || c.State == pipeline.StateLost {
			lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(c.Was, c.Name, c.Change, c.State, c.Reason)), " "))
		}
	}
	text := strings.Join(lines, "; ")
	if comparison.StateLost != strings.Contains(text, " lost") {
		t.Errorf("StateLost is %t with %s", comparison.StateLost, text)
	}
	return text
}

func TestCompare(t *testing.T) {
	for _, c := range []struct{ old, edited, want string }{
		{"score+1", "(score + 1)", ""},
		{"out/", "./out/", ""},
		{"rate=100", "rate=5", "read changed kept"},
		{"seed=1", "seed=2", "read changed lost its url changed"},
		{"- aggregate", "- name: busy\n  aggregate", "aggregate busy changed kept"},
		{"- aggregate", "- parallelism: 3\n  aggregate", "aggregate changed kept"},
		{"top:", "best:", "aggregate changed kept"},
		{"score > 0", "score > 1", "filter changed none"},
		{"- filter: score > 0\n", "", "aggregate changed kept; filter removed none"},
		{"- filter", "- filter: score < 9\n- filter", "filter added none; filter filter-2 changed none"},
		{"1m", "2m", "aggregate changed lost its window changed"},
		{"score+1", "score+2", "aggregate changed lost its functions changed"},
		{"by: subreddit", "by: author", "aggregate changed lost its keys changed"},
		{"rate=100", "count=9", "read changed lost its pacing changed; aggregate changed lost its input's being endless changed"},
		{"url: out/", "url: elsewhere/", "write changed lost its url changed"},
	} {
		after := defined(t, strings.Replace(counting, c.old, c.edited, 1))
		if got := summary(t, pipeline.Compare(defined(t, counting), after)); got != c.want {
			t.Errorf("%q to %q: got %q, want %q", c.old, c.edited, got, c.want)
		}
	}
	want := "read added new; filter added none; aggregate added new; write added new"
	if got := summary(t, pipeline.Compare(nil, defined(t, counting))); got != want {
		t.Errorf("got %q", got)
	}
}

func TestStateKeysAreAStoredFormat(t *testing.T) {
	var keys []string
	for _, step := range defined(t, counting).Steps {
		keys = append(keys, step.StateKey())
	}
	if got := strings.Join(keys, " "); got != "read-0a2555d4614533de  aggregate-fe1d1ca395ea15bf write-f5e647ca78504c1c" {
		t.Errorf("got %q, which would lose the state of running pipelines", got)
	}
}

func TestTwinsNeverGetEachOthersState(t *testing.T) {
	branch := func(name, condition, url string) string {
		return fmt.Sprintf("- {from: read, filter: %s}\n- {name: %s, aggregate: {by: line}}\n- write: {url: %s}\n",
			condition, name, url)
	}
	keys := func(branches ...string) map[string]string {
		named, taken := map[string]string{}, map[string]bool{}
		for _, step := range defined(t, "steps:\n- read: {url: in}\n"+strings.Join(branches, "")).Steps {
			if key := step.StateKey(); key != "" && taken[key] {
				t.Fatalf("two steps have the key %s", key)
			}
			named[step.Name], taken[step.StateKey()] = step.StateKey(), true
		}
		return named
	}
	for _, urls := range [][2]string{{"a/", "b/"}, {"-", "-"}} {
		a, b := branch("a", `line == "a"`, urls[0]), branch("b", `line == "b"`, urls[1])
		both, swapped := keys(a, b), keys(b, a)
		if both["a"] != swapped["a"] || both["b"] != swapped["b"] || keys(b)["b"] == both["a"] {
			t.Errorf("%v became %v", both, swapped)
		}
	}
	twin := branch("b", "true", "b/")
	if keys(branch("a", "true", "a/"), twin)["a"] != keys(branch("c", "false", "a/"), twin)["c"] {
		t.Error("a twin lost its state by a new name and filter")
	}
	keys(branch("a", "true", "-"), branch("b", "true", "-"))
}
