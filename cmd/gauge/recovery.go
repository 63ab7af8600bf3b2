package gauge

import (
	"fmt"
	"time"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/scaler"
)

// Recovery adds the rows on what a failure would cost, and on what the last one did.
func Recovery(table *display.Table, r *scaler.Recovery) {
	if r == nil {
		return
	}
	expected := "it would never catch up if a worker died now"
	switch {
	case r.Expected > 0 && r.Alone:
		expected = display.Span(r.Expected) + " once a dead worker is replaced"
	case r.Expected > 0:
		expected = display.Span(r.Expected) + " if a worker died now"
	}
	if r.Expected > 0 && r.Worst > 0 {
		expected += ", " + display.Span(r.Worst) + " at worst"
	}
	table.Add("recovery", fmt.Sprintf("%s, for a goal of %s; checkpoints are up to %s apart",
		expected, display.Span(r.Goal), display.Span(r.Interval)))
	if r.Unmet != "" {
		table.Add("at risk", display.Warning.Sprintf("the recovery goal may be missed: %s", r.Unmet))
	}
	if r.Last != nil {
		table.Add("last failure", r.Last.At.Local().Format(time.DateTime)+": "+scaler.DescribeOutcome(r.Last))
	}
}
