package simulate

import (
	"fmt"
	"slices"
	"time"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/experiments/scaling/contest"
	"github.com/tsalps/tsalps/pipeline/plural"
	"github.com/tsalps/tsalps/scaler"
)

// simulationReport is the JSON of the simulate command. Rates are in records a second.
type simulationReport struct {
	Pipeline    string            `json:"pipeline"`
	GoalSeconds float64           `json:"goal_seconds"`
	Steps       int               `json:"steps"`
	StepSeconds float64           `json:"step_seconds"`
	MeanRate    float64           `json:"mean_rate"`
	PeakRate    float64           `json:"peak_rate"`
	Assumptions []string          `json:"assumptions"`
	Stages      []simulatedStage  `json:"stages"`
	Policies    []simulatedPolicy `json:"policies"`
}

type simulatedStage struct {
	Name           string  `json:"name"`
	SecondsARecord float64 `json:"seconds_a_record"`
	FanOut         float64 `json:"fan_out"`
	HotShare       float64 `json:"hot_share"`
}

type simulatedPolicy struct {
	Policy              string  `json:"policy"`
	Variant             string  `json:"variant,omitempty"`
	Settings            string  `json:"settings,omitempty"`
	TaskSeconds         float64 `json:"task_seconds"`
	CostOverClairvoyant float64 `json:"cost_over_clairvoyant"`
	OnTime              float64 `json:"on_time"`
	P99Seconds          float64 `json:"p99_seconds,omitempty"`
	Rescales            int     `json:"rescales"`
}

func (s *simulation) report() simulationReport {
	results := s.results
	report := simulationReport{
		Pipeline: s.spec.Name, GoalSeconds: s.spec.Goals.Latency.Seconds(), Assumptions: s.assumed,
		Steps: len(results.Load.Values), StepSeconds: results.Load.Step.Seconds(),
		MeanRate: results.Bound.Records / results.Duration().Seconds(), PeakRate: slices.Max(results.Load.Values),
	}
	for i, stage := range results.World.Stages {
		simulated := simulatedStage{Name: s.spec.Stages[i].Name, SecondsARecord: stage.Cost, FanOut: stage.FanOut}
		if len(stage.Keys.Hot) > 0 {
			simulated.HotShare = stage.Keys.Hot[0]
		}
		report.Stages = append(report.Stages, simulated)
	}
	for _, o := range results.All() {
		report.Policies = append(report.Policies, simulatedPolicy{
			Policy: o.Policy, Variant: o.Variant, Settings: o.Settings, TaskSeconds: o.TaskSeconds,
			CostOverClairvoyant: results.Cost(o), OnTime: max(o.OnTime(), 0), P99Seconds: o.P99.Seconds(), Rescales: o.Rescales,
		})
	}
	return report
}

func (r simulationReport) printInputs(text *screen.Page) {
	text.Line("pipeline %s, latency goal %v: %s of %v, at %s records a second on average and %s at the peak",
		r.Pipeline, display.Span(r.GoalSeconds), plural.Count(r.Steps, "step"), display.Span(r.StepSeconds),
		scaler.FormatCount(r.MeanRate), scaler.FormatCount(r.PeakRate))
	text.Line("")
	text.Head("STAGE", "A RECORD TAKES", "FAN-OUT", "HOTTEST KEY")
	for _, stage := range r.Stages {
		fanOut, hottest := "", ""
		if stage.FanOut > 0 {
			fanOut = fmt.Sprintf("%.3g", stage.FanOut)
		}
		if stage.HotShare > 0 {
			hottest = fmt.Sprintf("%.1f%%", 100*stage.HotShare)
		}
		text.Row(stage.Name, display.Span(stage.SecondsARecord), fanOut, hottest)
	}
	text.Line("")
	text.Line("Assumed:")
	for _, assumption := range r.Assumptions {
		text.Row("-", assumption)
	}
	text.Line("")
}

func printResults(text *screen.Page, results *contest.Results) {
	text.Head("POLICY", "TASK-SECONDS", "MEAN TASKS", "COST", "ON TIME", "P99", "RESCALES")
	text.Spare("TASK-SECONDS", "MEAN TASKS", "RESCALES", "P99")
	for _, o := range results.All() {
		p99 := ""
		if o.P99 > time.Hour {
			p99 = "over 1h" // Some hours on, the histogram ends.
		} else if o.P99 > 0 {
			p99 = display.Span(o.P99.Seconds())
		}
		text.Row(o.Name(), fmt.Sprintf("%.0f", o.TaskSeconds), fmt.Sprintf("%.1f", o.TaskSeconds/results.Duration().Seconds()),
			fmt.Sprintf("%.3fx", results.Cost(o)), fmt.Sprintf("%.2f%%", o.OnTimePercent()), p99, o.Rescales)
	}
	text.Line("")
	text.Line("COST is in multiples of what a clairvoyant pays to meet the goal.")
	if results.Bound.Rescales == 0 {
		text.Line("One size fits all of this load, so scaling has nothing to save. Try a higher --peak, or a step's real --cost.")
	}
}

func (r simulationReport) printSettings(text *screen.Page) {
	first := true
	for _, policy := range r.Policies {
		if policy.Settings == "" {
			continue
		}
		if first {
			text.Line("")
			text.Head("TUNED", "SETTINGS")
		}
		first = false
		text.Row(policy.Policy, policy.Settings)
	}
}
