package tuning

import (
	"bytes"
	"encoding/csv"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/tuning/search"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/experiments/scaling"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/trace"
)

func subjectsOf(t *testing.T, restarts bool) []*subject {
	t.Helper()
	all, err := subjects(restarts)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func coarse(space search.Space) search.Space {
	space.Checkpoints, space.Batches = []time.Duration{2 * time.Second, 16 * time.Second}, []int{0}
	space.Memories, space.Packings = []int64{32 << 20, 0}, []int{0}
	return space
}

func TestASurveyAgreesWithSimulatingTheWholeGrid(t *testing.T) {
	for _, s := range slices.Concat(subjectsOf(t, false)[:2], subjectsOf(t, true)[:1]) {
		rate := s.peak / 6
		space := coarse(s.space(rate))
		var prices []float64
		for c := range gridOf(space) {
			if f := s.at(c, rate); f.meets() {
				if prices = append(prices, f.price()); !f.mayMeet() {
					t.Errorf("%s: %v meets the goals, and is ruled out unseen", s.spec.Name, c)
				}
			}
		}
		least := slices.Min(prices)
		good := slices.DeleteFunc(prices, func(price float64) bool { return price > near*least })
		if got := s.survey(t.Context(), space, rate); len(got.good) != len(good) || got.good[0].price() != least {
			t.Errorf("%s: it finds %d good ones, want %d from %v up", s.spec.Name, len(got.good), len(good), least)
		}
	}
}

func TestTheMeanOfRandomSearchesAgreesWithShuffling(t *testing.T) {
	const size, good, shuffles = 60, 4, 4000
	random, draws := rand.New(rand.NewPCG(1, 1)), 0.0
	for range shuffles {
		draws += float64(1+slices.IndexFunc(random.Perm(size), func(drawn int) bool { return drawn < good })) / shuffles
	}
	if want := randomTrials(size, good); math.Abs(draws/want-1) > 0.04 {
		t.Errorf("shuffling takes %v draws, and the formula says %v", draws, want)
	}
}

func TestSpillingTradesMemoryForWorkAndLatency(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, s := range subjectsOf(t, false) {
		c := trial.Configuration{Tasks: slices.Repeat([]int{8}, len(s.stages))}
		held := new(s.at(c, s.peak/8)).try(random)
		c.Settings = pipeline.Settings{Memory: pipeline.MinMemory}
		spilt := new(s.at(c, s.peak/8)).try(random)
		if !held.Meets(s.spec.Goals) || spilt.Memory > held.Memory*3/4 || spilt.Latency < held.Latency {
			t.Errorf("%s: in memory %+v, and on disk %+v", s.spec.Name, held, spilt)
		}
	}
}

func TestTheMiddleDayHasLoadAndThePeak(t *testing.T) {
	for name, c := range map[string]struct{ values, history, load []float64 }{
		"three days":       {[]float64{1, 1, 2, 4, 9, 9}, []float64{25, 25}, []float64{50, 100}},
		"an empty middle":  {[]float64{1, 2, 0, 0, 0, 0}, []float64{}, []float64{50, 100}},
		"a short last day": {[]float64{0, 0, 0, 0, 5}, []float64{0, 0, 0}, []float64{0, 100}},
		"half a day":       {[]float64{3}, []float64{}, []float64{100}},
	} {
		history, load := middleDay(scaling.Trace{Series: trace.Series{Step: 12 * time.Hour, Values: c.values}}, 100)
		if !slices.Equal(history.Values, c.history) || !slices.Equal(load.Values, c.load) {
			t.Errorf("%s: %v, and then %v", name, history.Values, load.Values)
		}
	}
}

func checkFiles(t *testing.T, files []File) {
	t.Helper()
	for _, file := range files {
		var written bytes.Buffer
		err := file.Write(&written)
		if strings.HasSuffix(file.Name, ".png") && err == nil {
			_, err = png.DecodeConfig(&written)
		} else if err == nil {
			_, err = csv.NewReader(&written).ReadAll()
		}
		if err != nil {
			t.Errorf("%s: %v", file.Name, err)
		}
	}
}

func TestSearchesBeatRandomOnes(t *testing.T) {
	h := &searchSeries{subject: subjectsOf(t, false)[0], share: 0.25}
	if err := h.run(t.Context(), 2); err != nil || h.mean() > fewer*h.informed {
		t.Fatalf("%v trials against %v: %v", h.trials, h.informed, err)
	}
	e := &Experiment{Tables: io.Discard}
	if err := e.reportSearches([]*searchSeries{h}); err != nil {
		t.Fatal(err)
	}
	checkFiles(t, e.Files)
}

func TestADayIsChargedForItsTrialsAndSavesMemory(t *testing.T) {
	s := subjectsOf(t, false)[2]
	sized := trial.Configuration{Tasks: []int{8, 24, 4}}
	d := &day{subject: s, peaks: peaks{sized, sized}}
	d.load = trace.Series{Start: time.Unix(0, 0), Step: 10 * time.Minute, Values: []float64{3e5, 4e5, 6e5, 5e5, 3e5, 2e5}}
	d.run(t.Context())
	if !d.tuned.meets(s.spec.Goals) || len(d.tuned.Recoveries) < 3 || d.tuned.meanMemory() > d.alone.meanMemory()*0.6 {
		t.Errorf("tuned it takes %v bytes, and %v alone: %+v", d.tuned.meanMemory(), d.alone.meanMemory(), d.tuned.Result)
	}
	if d.trials == 0 || d.tuned.meanCores()*time.Hour.Seconds() < d.tuned.TaskSeconds+1 {
		t.Errorf("%d trials, and %v cores for %v task-seconds", d.trials, d.tuned.meanCores(), d.tuned.TaskSeconds)
	}
	checkFiles(t, []File{{"day.png", d.timeline().WritePNG}})
}

func TestALiveRunIsChargedForItsTrialsAndItsFullWindows(t *testing.T) {
	var run liveRun
	status := view.Status{Stages: []view.StageStatus{{Parallelism: 1}, {Parallelism: 4}}, Tuning: &view.Tuning{}}
	status.Goal, status.Rate = 1, 100
	for second, bytes := range []int64{10 << 20, 2 << 20} {
		status.StateSize, status.Latency = &view.StateSize{MemoryBytes: bytes}, 2*float64(second)
		status.Tuning.CoreSeconds = 30 * float64(second)
		run.note(&status)
	}
	if run.meanCores() != 20 || run.meanMemory() != trial.WorkerBytes+10<<20 || run.onTime() != 0.5 {
		t.Errorf("%v cores, %v bytes and %v on time", run.meanCores(), run.meanMemory(), run.onTime())
	}
}
