package placement

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

// lookupSpec reads in one stage and writes in another.
func lookupSpec() (*pipeline.Spec, pipeline.Plan) {
	read := &pipeline.Stage{Name: "read", Steps: []*pipeline.Step{{Name: "read", Operation: &pipeline.Read{}}}}
	lookup := &pipeline.Stage{Name: "lookup", From: []*pipeline.Stage{read}, Steps: []*pipeline.Step{
		{Name: "lookup", Operation: &pipeline.Map{}}, {Name: "write", Operation: &pipeline.Write{}},
	}}
	return &pipeline.Spec{Stages: []*pipeline.Stage{read, lookup}}, pipeline.Plan{Stages: []pipeline.StagePlan{
		{Name: "read", Parallelism: 2, Workers: []string{"w0", "w1"}}, {Name: "lookup", Parallelism: 1, Workers: []string{"w0"}},
	}}
}

func TestNothingMeasuredStillPlaces(t *testing.T) {
	spec, wanted := lookupSpec()
	var m Measurements
	m.Observe(pipeline.Plan{}, pipeline.Observation{})
	plan := mustPlace(t, m.Problem(spec, pipeline.Plan{}, wanted, simple(4).Workers)).Assign(wanted)
	if len(tasksOn(plan.Stages[0].Workers)) != 2 || len(tasksOn(plan.Stages[0].Workers, plan.Stages[1].Workers)) != 2 {
		t.Errorf("%+v", plan)
	}
}

func TestMeasurementsFindSpeedsWaitingAndRates(t *testing.T) {
	spec, plan := lookupSpec()
	var m Measurements
	for range 100 {
		m.Observe(plan, pipeline.Observation{
			Interval: time.Second, Cores: 8, CPU: 800 * time.Millisecond,
			Stages: []pipeline.StageObservation{
				{Name: "read", Tasks: []pipeline.TaskObservation{
					{Records: 5000, Bytes: 1e6, Busy: 200 * time.Millisecond}, {Records: 5000, Bytes: 1e6, Busy: 600 * time.Millisecond},
				}},
				{Name: "lookup", ReceivedBytes: []int64{3000}, Tasks: []pipeline.TaskObservation{
					{Records: 100, Busy: 500 * time.Millisecond, StateRows: 7},
				}},
			},
		})
	}
	p := m.Problem(spec, plan, plan, simple(3).Workers)
	read, lookup := p.Stages[0], p.Stages[1]
	for name, figures := range map[string][2]float64{
		"rate": {read.Rate, 1e4}, "seconds": {read.Seconds, 80e-6}, "lead bytes": {read.LeadBytes, 2e6},
		"computing": {1 - read.Waiting, 1}, "waiting": {lookup.Waiting, 1}, "edge": {lookup.Inputs[0].Bytes, 3000},
		"rows":   {lookup.StateRows, 7},
		"speeds": {p.Workers[0].Speed / p.Workers[1].Speed, 3}, "unused speed": {p.Workers[2].Speed, 1},
		"cores on w0": {m.Cores()["w0"], 0.2}, "cores on w1": {m.Cores()["w1"], 0.6},
	} {
		if !(math.Abs(figures[0]/figures[1]-1) < 0.1) {
			t.Errorf("%s is %v, not %v", name, figures[0], figures[1])
		}
	}
	if !read.Reads || read.Writes || !lookup.Writes || !slices.Equal(read.Current, plan.Stages[0].Workers) {
		t.Errorf("%+v", p.Stages)
	}
}
