package trials

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
)

// surveyRest is the time between two looks for room while no trial runs.
const surveyRest = 10 * time.Second

// Recorder returns some of a pipeline's input, as New takes it. It reads the sources, as a job cannot be recorded from inside.
type Recorder func(context.Context, *pipeline.Spec) (*pipeline.Recording, error)

// Environment is the tuning.Environment of steps on Flink. It keeps no JVM and no connection between trials.
type Environment struct {
	// Spec is as its file has it.
	Spec     *pipeline.Spec
	Recorder Recorder
	// Reserve, unless it is nil, returns how many slots a provisioner may still add.
	Reserve func() int

	// runner is that of the trial under way.
	runner atomic.Pointer[Runner]
	// room is the last that was seen, and holds until lookAt.
	mutex  sync.Mutex
	room   int
	lookAt time.Time
}

// Room implements tuning.Environment. There is none while Flink does not answer.
func (g *Environment) Room(ctx context.Context) int {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if time.Now().After(g.lookAt) {
		g.room, g.lookAt = g.look(ctx), time.Now().Add(surveyRest)
	}
	return g.room
}

func (g *Environment) look(ctx context.Context) int {
	client, err := rest.New(*g.Spec.Flink, rest.ReadWrite)
	if err != nil {
		return 0
	}
	defer client.Close()
	room, err := roomIn(ctx, client)
	if err != nil || room < 0 {
		return 0
	}
	if g.Reserve != nil {
		room += g.Reserve()
	}
	return room
}

// Record implements tuning.Environment.
func (g *Environment) Record(ctx context.Context) (*pipeline.Recording, error) {
	return g.Recorder(ctx, g.Spec)
}

// Try implements tuning.Environment.
func (g *Environment) Try(
	ctx context.Context, recording *pipeline.Recording, configuration trial.Configuration, rate float64,
) (trial.Outcome, error) {
	runner, err := New(g.Spec, recording)
	if err != nil {
		return trial.Outcome{}, err
	}
	defer runner.Close()
	g.runner.Store(runner)
	defer g.runner.Store(nil)
	return runner.Try(trial.Procedure{Goals: g.Spec.Goals})(ctx, configuration, rate)
}

// Awaited returns how many slots a trial is waiting for, which a provisioner may add.
func (g *Environment) Awaited() int {
	if runner := g.runner.Load(); runner != nil {
		return int(runner.awaited.Load())
	}
	return 0
}

// Try returns a procedure as it is carried out here, at a pace that suits a JVM.
func (v *Runner) Try(procedure trial.Procedure) trial.Try {
	procedure.Window, procedure.Tick = cmp.Or(procedure.Window, window), tick
	return procedure.In(v)
}
