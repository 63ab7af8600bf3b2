//go:build integration

package density

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/experiments/rig"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnRealProcesses(t *testing.T) {
	program, err := rig.Build(t.Context(), t.TempDir())
	must(t, err)
	t.Run("a small experiment", func(t *testing.T) { smallExperiment(t, program) })
	t.Run("many rules on one stream", func(t *testing.T) { manyRulesOnOneStream(t, program) })
}

// smallExperiment holds each part to its rows. Its times are those of a busy machine, and say nothing.
func smallExperiment(t *testing.T, program string) {
	t.Helper()
	var out strings.Builder
	var saved []string
	must(t, Run(t.Context(), Config{
		Program: program, Parts: Parts(), Rules: 100, Rate: 1000, Duration: time.Second, Edits: 20, BudgetMiB: 8,
		Save: func(name string, write func(io.Writer) error) error {
			saved = append(saved, name)
			return write(io.Discard)
		},
	}, &out))
	for _, part := range []string{fileFeed, brokerFeed, "edits", "growth"} {
		if !regexp.MustCompile(`(?m)^` + part + ` +nothing dropped .* met$`).MatchString(out.String()) {
			t.Errorf("the part %s has not got all its rows:\n%s", part, &out)
		}
	}
	for _, name := range append(Parts(), "targets") {
		if !slices.Contains(saved, name+".csv") {
			t.Errorf("%s is not among %v", name, saved)
		}
	}
}

// manyRulesOnOneStream has 20,000 rules at 2,000 messages a second, one with a dead sink, and one edited 10,000 times.
func manyRulesOnOneStream(t *testing.T, program string) {
	t.Helper()
	const rules, rate, edits = 20_000, 2000, 10_000
	l := &lab{Config: Config{Program: program}, dir: t.TempDir()}
	s, err := l.stage(t.Context(), brokerFeed, rules, rate)
	must(t, err)
	defer s.close()
	c, err := s.churn(t.Context(), edits, 1100*time.Millisecond)
	if err != nil {
		log, _ := os.ReadFile(s.server.LogFile())
		t.Fatalf("%v\n%s", err, log[max(len(log)-4000, 0):])
	}
	rows := 0
	for round, o := range c.outcomes {
		if rows += o.rows; !o.right() {
			t.Errorf("round %d: %+v", round, o)
		}
	}
	// A busy machine may collect garbage late in any round, but a leak shows in all the last ones.
	early, late := c.memory()
	for _, o := range c.outcomes[editRounds-editRounds/3:] {
		late = min(late, mebibytes(o.RSS))
	}
	if rows == 0 || late > 1.5*early {
		t.Errorf("%d rows came, and memory went from %.0f to %.0f MiB", rows, early, late)
	}
	ctx, cancel := context.WithTimeout(t.Context(), startPatience)
	defer cancel()
	must(t, rig.Await(ctx, func() error {
		overview, err := s.client.Overview(ctx, view.Query{Limit: 1})
		if err != nil {
			return err
		}
		if groups := overview.Groups; len(groups) != 1 || groups[0].Members.Count <= rules || groups[0].Records.Rejected > 0 {
			return fmt.Errorf("the rules do not share one reader, or it has dropped records: %+v", groups)
		}
		first := overview.Pipelines[0]
		if first.Name != deadName || len(first.Troubles) == 0 || overview.Totals.Levels[view.Sick] != 1 {
			return fmt.Errorf("the rule with the dead sink is not the one that is sick: %+v, %+v", overview.Totals, first)
		}
		return nil
	}))
}
