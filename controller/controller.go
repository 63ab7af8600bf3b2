// Package controller runs the loop that keeps pipelines sized for their load:
// observe the engine, let a policy decide, commit the decision, apply it.
//
// To run a pipeline, start an Engine on the Controller's FirstPlan and hand it to Manage.
package controller

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/trace"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

// Engine runs one pipeline.
type Engine interface {
	// Apply puts a plan in force.
	Apply(ctx context.Context, plan pipeline.Plan) error
	// Observe returns what happened since the previous call. Its error may be ErrNothingNew or a *Drift.
	Observe(ctx context.Context) (pipeline.Observation, error)
}

// Policy decides how one pipeline should run.
type Policy interface {
	// Decide is shown every observation in turn, with the latest plan, which the engine may not have taken yet.
	// It must change neither.
	Decide(plan pipeline.Plan, observation *pipeline.Observation) scaler.Decision
}

// Options are all optional. The functions are called on the goroutines of
// Manage, so those of different pipelines may overlap.
type Options struct {
	// Policy makes the policy of a pipeline. The default is ALPS.
	Policy func(*pipeline.Spec) Policy
	// History, in records a second, is learnt by each endless pipeline that Manage takes on.
	History trace.Series
	// OnObservation is told of each observation, and the plan that it was made under.
	OnObservation func(*pipeline.Spec, pipeline.Plan, *pipeline.Observation)
	// OnDecision is told of each decision once it is committed and in force, the scaler.Start included.
	OnDecision func(*pipeline.Spec, scaler.Decision)
}

// Controller manages any number of pipelines at once.
type Controller struct {
	store   *raftstore.Store
	options Options
	metrics *metrics
	// managed counts the calls of Manage that are under way.
	managed atomic.Int64
	// recalling is held while a policy takes in its memory.
	recalling sync.Mutex
}

// New returns a controller that commits its decisions to store.
func New(store *raftstore.Store, options Options) *Controller {
	if options.Policy == nil {
		options.Policy = func(spec *pipeline.Spec) Policy { return scaler.New(spec) }
	}
	return &Controller{store: store, options: options, metrics: newMetrics()}
}

// FirstPlan returns the plan to start a pipeline on: the last one in the store
// if it still fits spec, and otherwise one made from spec alone. Manage commits it.
// Its settings are the file's alone, since nothing is known yet of the load.
func (c *Controller) FirstPlan(ctx context.Context, spec *pipeline.Spec) (pipeline.Plan, error) {
	history, err := c.store.History(ctx, spec.Name)
	if err != nil {
		return pipeline.Plan{}, fmt.Errorf("cannot read the last plan of %q: %w", spec.Name, err)
	}
	plan := pipeline.Plan{Epoch: history.Plan.Epoch + 1, Stages: history.Plan.Stages, Settings: spec.Settings}
	if !scaler.Fits(spec, plan.Stages) {
		plan.Stages = scaler.FirstStages(spec, runtime.GOMAXPROCS(0))
	}
	return plan, nil
}

// Managing returns the advisor of a pipeline, or nil until its first plan is in force.
func (c *Controller) Managing(name string) *Advisor {
	known, _ := c.metrics.advisors.Load(name)
	advisor, _ := known.(*Advisor)
	return advisor
}

// CheckSavedState refuses to run a pipeline from a lone store's record if its engine could not load the state there.
func CheckSavedState(record *raftstore.Pipeline, spec *pipeline.Spec) error {
	native, ofFlinkSteps := record.Checkpoint.Number > 0, record.Flink.Query != ""
	if native && spec.Flink != nil || ofFlinkSteps && (spec.Flink == nil || spec.Adopts()) {
		return errors.New("its saved state is that of another engine, or of steps that it no longer has; " +
			"undo the edit, or start afresh with another --data")
	}
	return nil
}
