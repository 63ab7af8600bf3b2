package pipeline_test

import (
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline/label"
)

func TestSelectors(t *testing.T) {
	labels := defined(t, "labels: {tier: gold, site: New York}\nsteps: [{read: {url: a}}, {write: {url: -}}]").Labels
	for text, want := range map[string]bool{
		"": true, "tier=gold": true, " tier == gold , site = New York ": true, "tier=gol": false, "tier!=gold": false, "zone!=a": true,
		"tier in (tin, gold),site": true, "tier in(tin)": false, "tier notin (tin,gold)": false, "zone notin (a)": true,
		"zone": false, "!zone": true, "!tier": false,
	} {
		selector, err := label.ParseSelector(text)
		if err != nil || selector.Matches(labels) != want || selector.Empty() != (text == "") {
			t.Errorf("%q does not give %t for %s: %v", text, want, labels, err)
		}
	}
	for _, text := range []string{",", "a=1,", "a=", "=a", "a b", "a in ()", "a in (b", "a on (b)", "a=b=c", "!a=b", "a:b"} {
		if _, err := label.ParseSelector(text); err == nil {
			t.Errorf("%q is taken", text)
		}
	}
	if _, err := define("labels: {a: 'b,c=d'}\nsteps: [{read: {url: a}}, {write: {url: -}}]"); err == nil ||
		!strings.HasPrefix(err.Error(), "jobs.yaml:1:13: the value") {
		t.Errorf("a value that would be two labels gives %v", err)
	}
}

func FuzzSelector(f *testing.F) {
	f.Add("a in (b, c),!d,e!=f")
	f.Fuzz(func(t *testing.T, text string) {
		if selector, err := label.ParseSelector(text); err == nil && selector.Empty() != (strings.TrimSpace(text) == "") {
			t.Errorf("%q picks all", text)
		}
	})
}
