package gauge

import (
	"strings"
	"testing"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/scaler"
)

func TestARecoveryWithNoOtherWorkerSaysFromWhenItCounts(t *testing.T) {
	for alone, want := range map[bool]string{false: "815ms if a worker died now", true: "815ms once a dead worker is replaced"} {
		var table display.Table
		Recovery(&table, &scaler.Recovery{Goal: 30, Expected: 0.815, Worst: 1.2, Interval: 10, Alone: alone})
		if got := strings.Join(table.Lines(display.Medium{}), "\n"); !strings.Contains(got, want) {
			t.Errorf("want %q in %q", want, got)
		}
	}
}
