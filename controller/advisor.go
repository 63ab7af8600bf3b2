package controller

import (
	"encoding/json"
	"sync"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

// Advisor stands between a pipeline's policy and whatever applies plans: Manage, or a cluster's leader.
// It alone hands out changes, and it keeps the policy's memory and the pipeline's metrics and timeline.
//
// One goroutine calls Confine, Advise, Enacted and Forget. The other methods are for any.
type Advisor struct {
	control *Controller
	// id is the pipeline's in the store. It is empty for a run that will not be resumed.
	id string
	// saving is held from reading the memory until that is stored. It is locked before mutex.
	saving sync.Mutex
	// committing keeps a pin from coming between a ruling of Manage and its commit. It is locked first of all.
	committing sync.Mutex
	// pinned wakes Manage for a pin.
	pinned chan struct{}

	mutex  sync.Mutex
	spec   *pipeline.Spec
	policy Policy
	// alps is the policy, unless that is another.
	alps       *scaler.ALPS
	plan       pipeline.Plan
	advice     advice
	remembered memoryState
	past       past
	selfTuning selfTuning
	// observedAt is when the policy last had an observation.
	observedAt time.Time
	// meter is nil until the pipeline has been managed, and decisions counts them by action.
	meter     *meter
	decisions map[scaler.Action]int
}

// Ruling is a decision as it may be carried out, with its entry for the log.
type Ruling struct {
	// Decision has no Stages if it is not to be applied.
	scaler.Decision
	Entry raftstore.Decision
}

// Advisor returns one whose policy will recall what the store remembers of the pipeline.
func (c *Controller) Advisor(spec *pipeline.Spec) *Advisor {
	record, _ := c.store.Pipeline(spec.Name)
	a := &Advisor{control: c, id: record.ID, remembered: newMemoryState(record.Memory), decisions: map[scaler.Action]int{}}
	a.pinned = make(chan struct{}, 1)
	a.selfTuning.knowledge = a.memory().Knowledge()
	a.adopt(spec)
	return a
}

// Revise starts a policy for an edit of the pipeline, with the memory of the one before.
func (a *Advisor) Revise(spec *pipeline.Spec) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.remembered.unrecalled = new(a.memory())
	a.keepVerdicts()
	a.adopt(spec)
}

func (a *Advisor) adopt(spec *pipeline.Spec) {
	a.spec, a.policy, a.plan, a.advice = spec, a.control.options.Policy(spec), pipeline.Plan{}, advice{}
	if a.alps, _ = a.policy.(*scaler.ALPS); a.meter != nil {
		a.meter = newMeter(spec)
	}
}

// Advise takes the next observation and the latest plan, and returns what to commit, or nil.
func (a *Advisor) Advise(plan pipeline.Plan, observation *pipeline.Observation, frozen bool) *Ruling {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if lapse := a.recall(); lapse != nil {
		return lapse
	}
	if plan.Epoch != a.past.epoch {
		a.past.epoch = plan.Epoch
		a.keepVerdicts()
	}
	if a.observedAt = time.Now(); a.alps != nil {
		a.alps.Freeze(frozen)
	}
	decision := a.policy.Decide(plan, observation)
	a.record(plan, observation)
	if a.remembered.unsaved += observation.Interval; decision.Action == scaler.Recovered {
		a.remembered.unsaved = a.remembered.patience // Failures are too rare to risk what one has taught.
	}
	a.advice.pass(plan.Epoch, observation.Interval)
	if tell := a.control.options.OnObservation; tell != nil {
		tell(a.spec, plan, observation)
	}
	switch {
	case decision.Action == scaler.Keep:
		return nil
	case len(decision.Stages) == 0:
		return rule(decision)
	case a.spec.Advise:
		return a.advice.withhold(decision, Advised, "advice, not applied: ")
	case frozen && decision.Action != scaler.Checkpoint: // That moves no task, and only keeps the recovery goal.
		return a.advice.withhold(decision, Withheld, "frozen, not applied: ")
	default:
		return rule(decision)
	}
}

func rule(decision scaler.Decision) *Ruling {
	numbers, _ := json.Marshal(decision.Numbers) // They are finite. If not, the decision stands without them.
	return &Ruling{Decision: decision, Entry: raftstore.Decision{
		Action: string(decision.Action), Reason: decision.Reason, Sizes: sizesOf(decision.Stages), Numbers: numbers,
	}}
}

func sizesOf(stages []pipeline.StagePlan) map[string]int {
	sizes := make(map[string]int, len(stages))
	for _, stage := range stages {
		sizes[stage.Name] = stage.Parallelism
	}
	return sizes
}

// Enacted is told of a ruling that has been committed, and of the plan that follows it.
func (a *Advisor) Enacted(ruling *Ruling, plan pipeline.Plan) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.measure(plan)
	a.decisions[ruling.Action]++
	if tell := a.control.options.OnDecision; tell != nil {
		tell(a.spec, ruling.Decision)
	}
}

// measure has the pipeline's metrics served from now on.
func (a *Advisor) measure(plan pipeline.Plan) *meter {
	if a.plan = plan; a.meter == nil {
		a.meter = newMeter(a.spec)
		a.control.metrics.advisors.Store(a.spec.Name, a)
	}
	return a.meter
}

// Forget removes the pipeline's metrics.
func (a *Advisor) Forget() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.control.metrics.advisors.CompareAndDelete(a.spec.Name, a)
}

// Standing says why ALPS is changing nothing. If that is because it may not, it gives the sizes that it would choose, by stage.
func (a *Advisor) Standing() (standing scaler.Standing, advised map[string]int) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.alps != nil {
		a.alps.Lapse(time.Since(a.observedAt))
		standing = a.alps.Standing()
	}
	if standing.State == scaler.Asking {
		advised = sizesOf(a.advice.latest)
	}
	return standing, advised
}

// Spec returns the spec that the pipeline is scaled by, which on Flink is made from its job.
func (a *Advisor) Spec() *pipeline.Spec {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.spec
}
