package scaler_test

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/tsalps/tsalps/experiments/simulator"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

const day = 24 * 3600

// stretch is the settings of a run.
type stretch struct {
	// The rate goes in a straight line from its last value to "to", and is then shaped.
	from, to float64
	// With every, records arrive only in the first lasting seconds of each period. With wave,
	// the rate is the trough of a sine wave that peaks at so many times as much in each period, by default a day.
	every, lasting, wave, period float64
	// With office, the rate is so many times as much from 09:00 to 17:00, after a ramp of ten minutes.
	// early is by how many seconds the office's clocks are ahead.
	office, early float64
	fault         string
	// show is "count" to count the changes and not to print them.
	show string
}

// rate returns the arrivals a second at the time now, when that part of the stretch is over.
func (r stretch) rate(now, part float64) float64 {
	const opens, closes, ramp = 9 * 3600, 17 * 3600, 600
	rate, clock := r.from+(r.to-r.from)*part, math.Mod(now+r.early, day)
	if r.every > 0 && math.Mod(now+1e-6, r.every) >= r.lasting {
		return 0
	}
	rate *= 1 + (r.wave-1)*(1-math.Cos(2*math.Pi*math.Mod(now, r.period)/r.period))/2
	return rate * (1 + (r.office-1)*min(max(min(clock-opens, closes-clock)/ramp, 0), 1))
}

// run lets time pass.
func (s *scenario) run(seconds float64, given settings) {
	r := stretch{to: math.NaN(), lasting: 1, wave: 1, period: day, office: 1}
	s.set(given, map[string]any{
		"rate": &s.rate, "noise": &s.noise, "to": &r.to, "every": &r.every, "wave": &r.wave, "office": &r.office,
		"lasting": &r.lasting, "period": &r.period, "fault": &r.fault, "show": &r.show, "early": &r.early,
	})
	if r.from = s.rate; math.IsNaN(r.to) {
		r.to = r.from
	}
	s.prepare()
	ticks, changes, late, longest := int(math.Round(seconds/s.tick)), 0, 0.0, 0.0
	for i := range ticks {
		rate := r.rate(s.now, float64(i+1)/float64(ticks))
		observation := s.step(rate, r.fault)
		decision := s.decide(observation)
		if decision.Resizes() {
			changes++
		}
		if decision.Action != scaler.Keep && r.show != "count" {
			s.say("%s", decision.Reason)
		}
		wait := s.engine.Backlog() / max(rate, r.from, 1)
		if longest = max(longest, wait); wait > s.world.Spec.Goals.Latency.Seconds() {
			late += s.tick
		}
	}
	s.rate = r.to
	var summary strings.Builder
	for _, stage := range s.plan.Stages {
		fmt.Fprintf(&summary, " %s=%d/%s", stage.Name, stage.Parallelism, stage.Partitioning)
	}
	if fmt.Fprintf(&summary, " backlog=%.0f", s.engine.Backlog()); s.input == "live" {
		fmt.Fprintf(&summary, " changes=%d late=%.1fs", changes, late)
	}
	s.say("now%s", &summary)
}

func (s *scenario) prepare() {
	if s.alps == nil {
		s.alps, s.plan = scaler.New(s.world.Spec), pipeline.Plan{Epoch: 1, Stages: scaler.FirstStages(s.world.Spec, s.world.Cores)}
		s.plan.Settings = s.world.Spec.Settings
		s.engine = simulator.NewEngine(s.world, s.plan, monday())
	}
	s.engine.Become(s.world)
	s.engine.Store(s.stored)
	s.stored = 0
}

func (s *scenario) step(rate float64, fault string) *pipeline.Observation {
	s.engine.Advance(s.tick, max(rate*(1+s.noise*s.random.NormFloat64()), 0))
	if s.now += s.tick; s.engine.Down() {
		return nil
	}
	observation := cloned(s.engine.Observe())
	if s.input == "pipe" {
		observation.Stages[0].Source = &pipeline.SourceObservation{Unknown: true}
	}
	spoil(observation, fault)
	return observation
}

func cloned(observation *pipeline.Observation) *pipeline.Observation {
	clone := *observation
	clone.Stages = append([]pipeline.StageObservation(nil), observation.Stages...)
	clone.Stages[0].Source = new(*clone.Stages[0].Source)
	return &clone
}

func (s *scenario) decide(observation *pipeline.Observation) scaler.Decision {
	if observation == nil {
		return scaler.Decision{}
	}
	s.brace()
	if s.down {
		s.alps.Resume(s.engine.SinceFailure())
		s.down = false
	}
	decision := s.alps.Decide(s.plan, observation)
	if len(decision.Stages) > 0 && !scaler.Fits(s.world.Spec, decision.Stages) {
		s.t.Fatalf("the plan does not fit the spec: %s", decision.Reason)
	}
	if len(decision.Stages) > 0 && !s.advise && (!s.frozen || decision.Action == scaler.Checkpoint) {
		s.plan = decision.Next(s.plan)
		s.engine.Apply(s.plan)
	}
	return decision
}

// spoil makes an observation what a faulty engine, or a poorer one, would report.
func spoil(observation *pipeline.Observation, fault string) {
	source, last := observation.Stages[0].Source, &observation.Stages[len(observation.Stages)-1]
	switch fault {
	case "empty":
		*observation = pipeline.Observation{}
	case "no-tasks":
		last.Tasks = nil
	case "no-demand":
		*source = pipeline.SourceObservation{Unknown: true}
	case "negative":
		source.Arrived = -1
	case "reset":
		observation.Records.Read = 0
	case "clock":
		observation.At = observation.At.Add(-time.Hour)
	case "phantom":
		source.Backlog += 1_000_000
	case "no-keys":
		last.Keys = nil
	case "outage":
		observation.Troubles = []pipeline.Trouble{{Step: last.Name, Cause: "401 Unauthorized"}}
	case "second-silent", "second-out":
		second := &observation.Stages[1]
		second.Source, second.Tasks = &pipeline.SourceObservation{}, make([]pipeline.TaskObservation, len(second.Tasks))
		if fault == "second-out" {
			second.Source.Unknown, observation.Troubles = true, []pipeline.Trouble{{Step: second.Name, Cause: "connection refused"}}
		}
	case "few-keys":
		last.Keys = &pipeline.KeyObservation{Sample: last.Keys.Sample[:min(len(last.Keys.Sample), 16)]}
	case "poison":
		observation.Troubles = []pipeline.Trouble{{Step: observation.Stages[0].Name, Cause: "partition 7 is stuck at offset 4200"}}
	}
}
