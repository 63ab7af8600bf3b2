package scaler

import (
	"fmt"
	"time"

	"github.com/tsalps/tsalps/forecast"
)

// State is, in a word, why ALPS is changing nothing.
type State string

// The states.
const (
	// Learning is before any stage has been seen at work.
	Learning State = "learning"
	Steady   State = "steady"
	Changing State = "changing"
	// Asking is when the last change that ALPS returned has not been applied.
	Asking State = "asking"
	// Blind is when measurements are missing, and Troubled when a source or a sink is out.
	Blind    State = "blind"
	Troubled State = "troubled"
	// Limited is when more tasks would not help, or cannot be had.
	Limited State = "limited"
)

// Standing is how things stand after the last observation.
type Standing struct {
	State State `json:"state"`
	// Reason is one line for the user.
	Reason  string  `json:"reason"`
	Numbers Numbers `json:"numbers"`
}

// Standing says why nothing is being done.
func (a *ALPS) Standing() Standing {
	moves, limited := make([]move, len(a.stages)), []clause(nil)
	var fullest *stage
	for i, s := range a.stages {
		moves[i] = move{action: Hold, layout: s.current, limit: s.notice.limit}
		if s.notice.limit != "" {
			limited = append(limited, s.explain(moves[i]))
		}
		if s.cost.known() && (fullest == nil || s.load(s.current) > fullest.load(fullest.current)) {
			fullest = s
		}
	}
	standing := Standing{State: Steady, Numbers: a.numbers(moves)}
	standing.Numbers.Recovery = a.chiron.predict(a.chiron.inForce)
	switch outlook := standing.Numbers.Outlook; {
	case a.withheld.state != "":
		standing.State, standing.Reason = a.withheld.state, a.withheld.reason()
	case a.asked != "":
		standing.State, standing.Reason = Asking, a.asked
	case len(limited) > 0:
		standing.State, standing.Reason = Limited, joinClauses(limited)
	case fullest == nil:
		standing.State, standing.Reason = Learning, "no stage has had a record to work on yet"
	case a.plans() && a.planner.plannedAt == 0:
		standing.State, standing.Reason = Learning, "the tasks may still be warming up"
	case outlook != nil:
		standing.Reason = fmt.Sprintf("no other size is worth a restart of %s: this one takes %s/s, and %s",
			formatSpan(outlook.Pause), FormatCount(outlook.Capacity), outlook.explain())
	default:
		standing.Reason = fmt.Sprintf("the sizes fit the load: the hottest task, in %s, needs %.0f%% of its time and may have %.0f%%",
			fullest.Name, 100*fullest.load(fullest.current), 100*fullest.ceiling())
	}
	return standing
}

func (a *ALPS) numbers(moves []move) (numbers Numbers) {
	for i, s := range a.stages {
		if s.source != nil && s.source.kind == live {
			numbers.Sources = append(numbers.Sources, s.demandNumbers())
		}
		if s.cost.known() {
			numbers.Stages = append(numbers.Stages, s.numbers(moves[i]))
		}
	}
	if a.plans() && a.planner.outlook.Seconds > 0 {
		numbers.Outlook = new(a.planner.outlook)
	}
	return numbers
}

func (s *stage) demandNumbers() Demand {
	d := s.source
	demand := Demand{Stage: s.Name, Arrivals: d.arrivals(), Backlog: d.waiting, Stalled: d.stalled - d.held, Held: d.held}
	demand.Forecast, _ = d.trend.Predict(1 / trendStep)
	if gain := s.activity.throughput.value() - d.arrivals(); gain > 0 && d.excess() > 0 {
		demand.CatchUp = d.waiting / max(gain, 1)
	}
	return demand
}

func (s *stage) numbers(m move) Sizing {
	return Sizing{
		Stage: s.Name, Rate: s.rate, SecondsARecord: s.cost.perRecord(), SecondsAByte: s.cost.perByte, Bend: s.cost.bend,
		Load: s.load(s.current), Predicted: s.load(m.layout), Ceiling: s.ceiling(),
		HotKey: s.keys.hottest, HotShare: s.keys.top(),
		Limit: m.limit, Wanted: s.wanted(), Floor: s.floor, Check: s.check.verdict(),
	}
}

// Forecast is the arrivals to expect at all sources together, in records a second.
type Forecast struct {
	// Path has a step for each HistoryStep from Start on.
	Start time.Time           `json:"start"`
	Path  []forecast.Estimate `json:"path"`
	// Seasons holds the periods that the load has been found to repeat with.
	Seasons []time.Duration `json:"seasons,omitempty"`
	// Accuracy is that of recent forecasts for the end of Path.
	Accuracy forecast.Accuracy `json:"accuracy"`
}

// Forecast looks so many steps ahead. It returns false until one whole step has been observed.
func (a *ALPS) Forecast(steps int) (Forecast, bool) {
	h := &a.history
	predicted := Forecast{Start: h.end(), Path: make([]forecast.Estimate, steps), Accuracy: h.forecaster.Accuracy(steps)}
	for _, period := range h.forecaster.Seasons() {
		predicted.Seasons = append(predicted.Seasons, duration(period*HistoryStep.Seconds()))
	}
	return predicted, h.forecaster.Predict(predicted.Path)
}
