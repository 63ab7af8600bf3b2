package tuning

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

const (
	counting = `
name: p
tuning: auto
goals: {latency: 1s, recovery: 20s}
steps:
  - {name: in, read: {url: in.json, format: json, follow: true, fields: {a: string, b: string}}}
  - {name: count, parallelism: {min: 1, max: 32}, aggregate: {by: [a], compute: {n: count()}}}
  - write: {url: out/, format: json}
`
	// A task of count takes taskRate, and by itself the pipeline runs wastefulTasks of them.
	taskRate, wastefulTasks = 500, 10
	trialLength             = 5 * time.Second
)

// world is a pipeline with its advisor and its environment, on the clock of a synctest bubble.
type world struct {
	*testing.T
	turns chan struct{}
	stop  func()

	mutex sync.Mutex
	facts
}

type facts struct {
	picture view.Picture
	// load and latency are those of every second.
	load, latency float32
	room          int
	// refusal is what the environment answers, and outage what the store does.
	refusal, outage error

	tuning     scaler.Tuning
	shown      *view.Tuning
	stored     []byte
	recordings int
	// rates has that of each trial that was started, and trying counts those under way.
	rates  []float64
	trying int
}

func inWorld(t *testing.T, test func(*world)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(newWorld(t, make(chan struct{}, 1))) })
}

func newWorld(t *testing.T, turns chan struct{}) *world {
	t.Helper()
	w := &world{T: t, turns: turns, stop: func() {}, facts: facts{load: 1000, latency: 0.01, room: 16}}
	w.picture.Record = raftstore.Pipeline{Phase: raftstore.Running}
	t.Cleanup(func() { w.stop() })
	return w
}

// start gives the pipeline a new tuner, as an edit or a new leader does.
func (w *world) start(file string) {
	w.Helper()
	w.stop()
	spec, err := pipeline.Definition{Name: "p", File: "p.yaml", Directory: "/data", Text: file}.Parse()
	if err != nil {
		w.Fatal(err)
	}
	w.set(func(f *facts) { f.picture.Spec, f.tuning, f.shown = spec, scaler.Tuning{}, nil })
	ctx, cancel := context.WithCancel(w.Context())
	var running sync.WaitGroup
	running.Go(func() {
		Run(ctx, Subject{Spec: spec, Advisor: w, Pictures: w, Environment: w, Turns: w.turns, Tell: func(string) {}})
	})
	w.stop = func() {
		cancel()
		running.Wait()
	}
	synctest.Wait()
}

func (w *world) set(change func(*facts)) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	change(&w.facts)
}

// after lets time pass, and returns how things then are.
func (w *world) after(span time.Duration) (now facts) {
	time.Sleep(span)
	synctest.Wait()
	w.set(func(f *facts) { now = *f })
	return now
}

func (w *world) await(what string, holds func(facts) bool) facts {
	w.Helper()
	for range 3600 {
		if now := w.after(time.Second); holds(now) {
			return now
		}
	}
	w.Fatalf("an hour passed before %s: %+v", what, w.after(0).shown)
	return facts{}
}

func (w *world) awaitGain() facts {
	w.Helper()
	return w.await("a gain was applied", func(f facts) bool { return len(f.tuning.Ceilings) > 0 })
}

func (w *world) awaitTrial() {
	w.Helper()
	w.await("a trial ran", func(f facts) bool { return f.trying > 0 })
}

func (w *world) Picture(string) (*view.Picture, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	p, tasks := w.picture, wastefulTasks
	if ceilings := w.tuning.Ceilings; len(ceilings) > 0 {
		tasks = min(tasks, ceilings[1])
	}
	p.At, p.Seen.Attempt = time.Now(), p.Record.Attempt
	p.Record.Plan.Stages = []pipeline.StagePlan{{Parallelism: 1}, {Parallelism: tasks}}
	p.Readings.Recent = slices.Repeat([]view.Point{{At: p.At, Seconds: 1, Load: w.load, Latency: w.latency}}, loadPoints)
	return &p, nil
}

func (w *world) Tune(tuning scaler.Tuning)      { w.set(func(f *facts) { f.tuning = tuning }) }
func (w *world) ShowTuning(tuning *view.Tuning) { w.set(func(f *facts) { f.shown = tuning }) }

func (w *world) Knowledge() (stored []byte) {
	w.set(func(f *facts) { stored = f.stored })
	return stored
}

func (w *world) KeepKnowledge(_ context.Context, knowledge []byte) (err error) {
	w.set(func(f *facts) {
		if err = f.outage; err == nil {
			f.stored = knowledge
		}
	})
	return err
}

func (w *world) Room(context.Context) (room int) {
	w.set(func(f *facts) { room = f.room })
	return room
}

func (w *world) Record(context.Context) (*pipeline.Recording, error) {
	w.set(func(f *facts) { f.recordings++ })
	return &pipeline.Recording{}, nil
}

func (w *world) Try(
	ctx context.Context, _ *pipeline.Recording, c trial.Configuration, rate float64,
) (o trial.Outcome, err error) {
	w.set(func(f *facts) { f.rates, f.trying, err = append(f.rates, rate), f.trying+1, f.refusal })
	defer w.set(func(f *facts) { f.trying-- })
	if err != nil {
		return o, err
	}
	select {
	case <-ctx.Done():
		return o, ctx.Err()
	case <-time.After(trialLength):
	}
	capacity := float64(taskRate * c.Tasks[1])
	o = trial.Outcome{
		Rate: rate, Throughput: capacity, Latency: time.Minute, Recovery: 40 * time.Second, Took: trialLength,
		Cores: float64(c.Tasks[0] + c.Tasks[1]), Memory: trial.WorkerBytes, Work: []float64{1e-6, 1 / capacity},
	}
	if capacity > rate {
		behind := float64(c.Settings.Checkpoint + time.Second)
		o.Latency, o.Recovery = 10*time.Millisecond, min(time.Duration(behind*rate/(capacity-rate)), o.Recovery)
		o.Recovered = true
	}
	return o, nil
}
