//go:build integration

package browser

import (
	"fmt"
	"strings"
	"testing"
)

// groups has a run of many rules, of which the last by name writes to a port where nothing listens.
func (s scene) groups(t *testing.T) {
	t.Parallel()
	const rule = `{name: %s, labels: {side: s%d},
  steps: [{read: {url: orders.jsonl, follow: true, fields: {id: int}}}, {write: {url: %q}}]}`
	dead, err := s.FreeAddress()
	must(t, err)
	rules := []string{fmt.Sprintf(rule, "orders", 0, "out.jsonl"), fmt.Sprintf(rule, "zed", 0, "tcp://"+dead)}
	for i := range 198 {
		rules = append(rules, fmt.Sprintf(rule, fmt.Sprint("r", i), i%2, "out.jsonl"))
	}
	tb, _ := s.watchRun(t, strings.Join(rules, "\n---\n"))
	tb.see(".facts", "199 others")
	tb.click(".facts a", "@orders-jsonl")
	tb.see(".notable", "zed")

	tb.visit("#/")
	tb.see("h1", "1 pipeline needs attention")
	tb.see(".pipelines", "200 pipelines of")
	tb.see(".pipelines tr:first-child", "zed")
	tb.see("footer", "50 of 200")
	tb.fill("input[type=search]", "side=s1")
	tb.see("footer", "50 of 99")
}
