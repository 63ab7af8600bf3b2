package scaler

import (
	"errors"

	"github.com/tsalps/tsalps/pipeline"
)

// spareShare is the room that an appraisal adds to a stage's work.
const spareShare = 0.05

// Appraisal is what a short look at a pipeline says of one stage.
type Appraisal struct {
	// Tasks is the fewest that keep up, or come as near as any. It is the present size if the stage did no work.
	Tasks int
	// Rate is the records a second that it is offered, and Load the share of its time that the hottest task now needs for them.
	Rate, Load float64
	// AtLeast says that a source is held back and does not tell its demand, so Rate and Tasks are guesses.
	AtLeast bool
	// HotShare is the part of the records that the commonest key has, or 0 if the keys are even.
	HotShare float64
	// Limit is set if no size would keep up, and Reason then says why.
	Limit  Limit
	Reason string
}

// Appraise sizes each stage for the load of one observation, which was made under plan. It fails if that makes no sense.
func Appraise(spec *pipeline.Spec, plan pipeline.Plan, observation pipeline.Observation) ([]Appraisal, error) {
	a, total, err := glance(spec, plan, observation)
	if err != nil {
		return nil, err
	}
	appraisals := make([]Appraisal, len(a.stages))
	for i, s := range a.stages {
		appraisals[i] = s.appraise(total)
	}
	return appraisals, nil
}

// glance returns a policy that knows what one observation shows, and the load in that.
func glance(spec *pipeline.Spec, plan pipeline.Plan, observation pipeline.Observation) (*ALPS, load, error) {
	a := New(spec).WithoutForecasts()
	if withheld := a.withhold(plan, &observation); withheld.state != "" {
		return nil, load{}, errors.New(withheld.cause)
	}
	// Nothing is planned, and the models believe a backlog or a limit only when they see it twice.
	observation.Restart = pipeline.Restart{}
	for range 2 {
		a.observeDemand(&observation, false)
		a.observeWork(plan, &observation)
	}
	return a, a.assess(), nil
}

func (s *stage) appraise(total load) Appraisal {
	found := Appraisal{Tasks: s.current.tasks, Rate: total.arrivals * s.flow, HotShare: s.keys.top()}
	if s.open {
		found.Rate, found.AtLeast = s.demanded, s.origin.pressed
	}
	if !s.cost.known() {
		return found
	}
	work := s.work(found.Rate)
	found.Tasks, found.Load = s.cheapest(1/work, s.sizes).tasks, work*s.current.share
	// Room to spare is worth one task, but not a step to the next size that divides the partitions.
	if roomy := s.cheapest(1/(work*(1+spareShare)), s.sizes).tasks; roomy <= found.Tasks+1 {
		found.Tasks = roomy
	}
	if found.Rate > s.capacity {
		found.Limit, found.Reason = s.limit, s.explainLimit(s.limit)
	}
	return found
}
