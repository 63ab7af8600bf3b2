package cluster

import (
	"bytes"
	"context"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/history"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline/trace"
	"github.com/tsalps/tsalps/scaler"
)

// daily returns days of a load that swings between 1,000 and 3,000 records a second, with one gap.
func daily(days int, end time.Time) history.History {
	const aDay = int(24 * time.Hour / scaler.HistoryStep)
	start := end.Truncate(scaler.HistoryStep).Add(-time.Duration(days) * 24 * time.Hour)
	series := trace.Series{Start: start, Step: scaler.HistoryStep}
	for step := range days * aDay {
		series.Values = append(series.Values, math.Round(2000+1000*math.Sin(2*math.Pi*float64(step)/float64(aDay))))
	}
	series.Values[7] = math.NaN()
	return history.Of(series)
}

func (w *world) learn(past history.History) (view.Outcome, error) {
	return ask(w, func(ctx context.Context, c *Controller) (view.Outcome, error) { return c.Learn(ctx, "p", past) })
}

func TestLearningSurvivesLeadersEditsAndBackups(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 3, 1, 8)
	w.load(10)
	w.run(1)
	w.refused(view.ErrInvalid, "in the future", errorOf(w.learn(daily(1, time.Now().Add(time.Hour)))))
	w.refused(view.ErrInvalid, "--shift", errorOf(w.learn(daily(1, time.Now().Add(-history.Kept)))))
	w.refused(view.ErrInvalid, "300 seconds", errorOf(w.learn(history.History{})))
	past := daily(4, time.Now())
	must(w.learn(past))(t)
	knows := func(w *world, when string) {
		t.Helper()
		w.eventually("it forecasts the days "+when, func() bool {
			forecast := w.status().Forecast
			return forecast != nil && forecast.Accuracy.Error < forecast.Accuracy.Naive &&
				slices.ContainsFunc(forecast.SeasonSeconds, func(seconds float64) bool { return math.Abs(seconds/86400-1) < 0.05 })
		})
		got := must(named(w, (*Controller).History, "p"))(t)
		if !got.Start.Equal(past.Start) || !reflect.DeepEqual(got.Rates[:len(past.Rates)], past.Rates) {
			t.Errorf("%s it has %d rates from %v", when, len(got.Rates), got.Start)
		}
	}
	knows(w, "at once")
	w.changeLeader()
	knows(w, "under the next leader")
	w.edit("name: count", "name: tally")
	knows(w, "after an edit")

	var backup bytes.Buffer
	w.check(w.leader().Backup(t.Context(), &backup))
	other := newWorld(t, 1, 1, 8)
	must(other.leader().Restore(t.Context(), &backup))(t)
	knows(other, "in another cluster")
}

func TestALeaderStoresWhatItHasLearntOnlyWhenThatIsDue(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 8)
	w.load(10)
	w.run(1)
	w.awaitCause("steady", "")
	early := len(w.record().Memory)
	if w.leader().HandOver(t.Context()); early > 0 || len(w.record().Memory) == 0 {
		t.Errorf("it stored %d bytes at once, and %d to hand over", early, len(w.record().Memory))
	}
}
