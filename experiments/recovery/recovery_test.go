package recovery

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/experiments/figure"
	"github.com/tsalps/tsalps/experiments/scaling/live"
	"github.com/tsalps/tsalps/experiments/simulator"
	"github.com/tsalps/tsalps/pipeline/trace"
)

func TestEveryScenarioIsAPipeline(t *testing.T) {
	for _, each := range scenarios() {
		if _, err := live.Parse([]byte(each.file(each.name, each.work(), "127.0.0.1:1")), nil); err != nil {
			t.Errorf("%s: %v", each.name, err)
		}
	}
}

func TestTheBestFixedIntervalIsWhatThePeakAllows(t *testing.T) {
	const peak, outage = float64(fullCapacity) / 2, 0.5
	s := simulation{
		load:  trace.Series{Step: 10 * time.Minute, Values: []float64{peak / 4, peak, peak / 4}},
		costs: &simulator.Checkpoints{Keys: 100, RowBytes: 10, Work: time.Millisecond, Start: seconds(outage)},
	}
	best, err := s.bestFixed(t.Context())
	// At half the capacity, catching up takes as long as the interval and the outage together.
	if want := goal.Seconds() - 2*outage; err != nil || best.late > 0 || math.Abs(best.interval.Seconds()/want-1) > 0.1 {
		t.Errorf("got %+v and %v, want an interval of %v s", best, err, want)
	}
}

func TestKillsAreJudgedByTheMedianAndTheCount(t *testing.T) {
	var targets figure.Targets
	judgeKills(&targets, []kill{
		{promise: promise{Expected: 1.9}, took: 2}, {promise: promise{Expected: 4}, took: 4}, {promise: promise{Expected: 3}, took: 6},
	})
	var table strings.Builder
	if err := targets.WriteCSV(&table); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"5.0%,met", "2 of 3; the longest took 6.00 s,missed"} {
		if !strings.Contains(table.String(), want) {
			t.Errorf("%q is not in\n%s", want, &table)
		}
	}
}
