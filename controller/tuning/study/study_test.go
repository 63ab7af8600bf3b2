package study

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsalps/tsalps/controller/tuning/search"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
)

// world is a stage of which each task takes 100 records a second. A trial lasts five seconds.
type world struct{ running, most, started atomic.Int64 }

func (w *world) try(ctx context.Context, c trial.Configuration, rate float64) (trial.Outcome, error) {
	if w.started.Add(1) == 2 {
		return trial.Outcome{}, trial.ErrYielded
	}
	if running := w.running.Add(1); running > w.most.Load() {
		w.most.Store(running)
	}
	defer w.running.Add(-1)
	select {
	case <-ctx.Done():
		return trial.Outcome{}, context.Cause(ctx)
	case <-time.After(5 * time.Second):
	}
	tasks := float64(c.Tasks[0])
	o := trial.Outcome{
		Rate: rate, Throughput: 100 * tasks, Latency: time.Millisecond, Recovery: time.Minute, Cores: tasks, Memory: 1e8,
	}
	if o.Recovered = o.Throughput > rate; o.Recovered {
		o.Recovery = time.Duration(rate / (o.Throughput - rate) * float64(time.Second))
	}
	return o, nil
}

// study is one at a load for which five tasks are the fewest that recover in time.
func (w *world) study(sizes ...int) *Study {
	s := &Study{
		Try: w.try, Goals: pipeline.Goals{Latency: time.Second, Recovery: 3 * time.Second}, Rate: 350,
		Trials: 20, Repeats: 3, Abreast: 2, OnOutcome: func(trial.Configuration, trial.Outcome) {},
	}
	for _, size := range sizes {
		s.Listed = append(s.Listed, trial.Configuration{Tasks: []int{size}})
	}
	return s
}

func tally(results []*Result) (sizes, trials []int) {
	for _, result := range results {
		sizes, trials = append(sizes, result.Configuration.Tasks[0]), append(trials, len(result.Outcomes))
	}
	return sizes, trials
}

func TestListedConfigurationsAreAllRepeatedAndRanked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := new(world)
		results, err := w.study(2, 8, 4, 5, 8).Run(t.Context())
		sizes, trials := tally(results)
		if err != nil || !slices.Equal(sizes, []int{5, 8, 4, 2}) || !slices.Equal(trials, []int{3, 3, 3, 3}) || w.most.Load() > 2 {
			t.Errorf("got %v with %v trials, %d at once (%v)", sizes, trials, w.most.Load(), err)
		}
	})
}

func TestASearchEndsWithItsBestConfirmed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, began := new(world).study(), time.Now()
		specs, err := pipeline.Parse("one.yaml", []byte(`steps: [{read: {url: in}}, {write: {url: out}}]`), os.LookupEnv)
		if err != nil {
			t.Fatal(err)
		}
		s.Time, s.Search = time.Minute, search.New(search.NewSpace(specs[0], search.Limits{Tasks: 32}), s.Goals, 1)
		results, err := s.Run(t.Context())
		if sizes, trials := tally(results); err != nil || sizes[0] != 5 || trials[0] < 3 || time.Since(began) > s.Time {
			t.Errorf("got %v with %v trials after %v (%v)", sizes, trials, time.Since(began), err)
		}
	})
}

func TestAStudyThatIsCutShortReturnsWhatItHas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := new(world)
		ctx, cancel := context.WithTimeout(t.Context(), 7*time.Second)
		defer cancel()
		results, err := w.study(5, 6, 7).Run(ctx)
		if !errors.Is(err, context.DeadlineExceeded) || len(results) != 2 || w.running.Load() != 0 {
			t.Errorf("got %d results and %v, and %d trials still run", len(results), err, w.running.Load())
		}
		hasty := w.study(5)
		hasty.Time, hasty.Abreast = time.Second, 1
		if results, err := hasty.Run(t.Context()); err != nil || len(results) != 1 || len(results[0].Outcomes) != 1 {
			t.Errorf("with too little time for one trial: got %v, %v", results, err)
		}
	})
}

func TestAtTheSameCostThePlainerSettingsWin(t *testing.T) {
	odd, plain := &Result{Configuration: trial.Configuration{Settings: pipeline.Settings{Batch: 16}}}, new(Result)
	goals := pipeline.Goals{Latency: time.Second, Recovery: time.Second}
	odd.add(trial.Outcome{Recovered: true, Cores: 2, Memory: 100}, goals)
	plain.add(trial.Outcome{Recovered: true, Cores: 2, Memory: 101, Latency: time.Millisecond}, goals)
	if rank([]*Result{odd, plain})[0] != plain {
		t.Error("a setting is advised for no gain")
	}
}

func TestTrialsThatNeverCaughtUpSayNothingOfTheSpreadOfRecoveries(t *testing.T) {
	once, never := new(Result), new(Result)
	goals := pipeline.Goals{Latency: time.Second, Recovery: time.Second}
	once.add(trial.Outcome{Recovered: true, Recovery: time.Second}, goals)
	for range 3 {
		never.add(trial.Outcome{Recovery: 2 * time.Second}, goals)
	}
	if rank([]*Result{once, never}); once.Recovery != (Estimate{Mean: 1}) {
		t.Errorf("one recovery gives %+v", once.Recovery)
	}
}

func TestLatenciesInOneBucketAreNotTakenForExact(t *testing.T) {
	twice := new(Result)
	for range 2 {
		twice.add(trial.Outcome{Latency: time.Second}, pipeline.Goals{Latency: time.Second, Recovery: time.Second})
	}
	if rank([]*Result{twice}); twice.Latency.High < 1.06*twice.Latency.Low {
		t.Errorf("the latency is %+v", twice.Latency)
	}
}

func TestIntervalsHoldTheTruthAsOftenAsTheySay(t *testing.T) {
	const rounds, truth = 2000, 7.0
	random, sizes := rand.New(rand.NewPCG(1, 2)), []int{1, 2, 3, 6}
	held := make([]float64, len(sizes))
	for range rounds {
		samples := make([][]float64, len(sizes))
		for i, size := range sizes {
			for range size {
				samples[i] = append(samples[i], truth*math.Exp(0.3*random.NormFloat64()))
			}
		}
		for i, e := range estimateEach(samples, 0) {
			if e.Low <= truth && truth <= e.High {
				held[i] += 1.0 / rounds
			}
		}
	}
	for i, share := range held {
		if math.Abs(share-Confidence) > 0.015 {
			t.Errorf("with %d trials the interval holds in %.3f of cases", sizes[i], share)
		}
	}
	if alone := estimateEach([][]float64{{truth}, {}, {0, 2}}, 0); alone[0].High != 0 || alone[2] != (Estimate{Mean: 1}) {
		t.Errorf("with nothing known of the spread: got %v", alone)
	}
}
