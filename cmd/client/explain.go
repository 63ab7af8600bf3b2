package client

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline/plural"
	"github.com/tsalps/tsalps/scaler"
)

func explainCommand() *cli.Command {
	return definition{
		name: "explain", usage: "show why a pipeline is the size it is, with its decisions", arguments: "NAME",
		details: "Each decision comes with the numbers behind it, and with whether its prediction held.",
		example: "explain subreddit-activity",
		action:  func(s *session) error { return show(s, about(s, (*api.Client).Explain), printExplanation) },
	}.build()
}

func printExplanation(text *screen.Page, explanation view.Explanation) {
	for _, cause := range explanation.Now {
		text.Line("now %s: %s", cause.State, cause.Reason)
	}
	for _, line := range evidence(explanation.Numbers) {
		text.Line("  %s", line)
	}
	explainTuning(text, explanation.Tuning)
	text.Line("")
	text.Head("TIME", "EPOCH", "ACTION", "REASON")
	text.Spare("EPOCH", "ACTION")
	for i, decision := range explanation.Decisions {
		text.Row(localTime(decision.At), decision.Epoch, decision.Action, decision.Reason)
		var numbers scaler.Numbers
		_ = json.Unmarshal(decision.Numbers, &numbers) // Those of a decision that ALPS did not make have another shape.
		lines := append(evidence(numbers), verdicts(decision.Checks)...)
		// An earlier decision that has no verdict was overtaken, and will never get one.
		if i == len(explanation.Decisions)-1 && decision.Predicts() && len(decision.Checks) == 0 {
			lines = append(lines, "the prediction has no verdict yet")
		}
		for _, line := range lines {
			text.Row(" ", " ", " ", "  "+line)
		}
	}
}

// evidence returns a line for each source and stage.
func evidence(numbers scaler.Numbers) (lines []string) {
	for _, demand := range numbers.Sources {
		lines = append(lines, demand.Stage+": "+demandText(demand))
	}
	for _, sizing := range numbers.Stages {
		lines = append(lines, sizing.Stage+": "+sizingText(sizing))
	}
	if o := numbers.Outlook; o != nil {
		lines = append(lines,
			fmt.Sprintf("the plan takes %s, for up to %s in the next %v",
				display.PerSecond(o.Capacity), display.PerSecond(o.Peak), display.Span(o.Seconds)),
			fmt.Sprintf("a restart pauses it for %v, after %v for new machines", display.Span(o.Pause), display.Span(o.Startup)))
	}
	if numbers.Recovery != nil {
		lines = append(lines, recoveryEvidence(numbers.Recovery)...)
	}
	return lines
}

func recoveryEvidence(r *scaler.Recovery) []string {
	catchUp := "for ever"
	if r.Expected > 0 {
		catchUp = display.Span(r.CatchUp)
	}
	parts := fmt.Sprintf("a recovery would take %s to start, %s to restore, and %s to catch up with %s at %s",
		display.Span(r.Start), display.Span(r.Restore), catchUp, plural.Count(r.Tasks, "task"), display.PerSecond(r.Capacity))
	if r.Silence > 0 {
		parts += "; a silent worker is noticed " + display.Span(r.Silence) + " later"
	}
	return []string{parts, fmt.Sprintf("a checkpoint every %s takes %s of a core, and holds records up for %s",
		display.Span(r.Interval), display.Span(r.Work), display.Span(r.Stall))}
}

func demandText(demand scaler.Demand) string {
	text := display.PerSecond(demand.Arrivals) + " arrive"
	if demand.Forecast.High > 0 {
		text += fmt.Sprintf(" (%s to %s expected)", scaler.FormatCount(demand.Forecast.Low), display.PerSecond(demand.Forecast.High))
	}
	if text += ", " + scaler.FormatCount(demand.Backlog) + " wait"; demand.CatchUp > 0 {
		text += fmt.Sprintf(" and will be gone in %v", display.Span(demand.CatchUp))
	}
	if demand.Held > 0 {
		text += ", " + scaler.FormatCount(demand.Held) + " are held until other input catches up in event time"
	}
	if demand.Stalled > 0 {
		text += ", " + scaler.FormatCount(demand.Stalled) + " are stalled"
	}
	return text
}

func sizingText(sizing scaler.Sizing) string {
	load := display.Percent(sizing.Load)
	if predicted := display.Percent(sizing.Predicted); predicted != load {
		load += " → " + predicted
	}
	if sizing.Ceiling > 0 {
		load += " (at most " + display.Percent(sizing.Ceiling) + ")"
	}
	cost := display.Span(sizing.SecondsARecord) + " a record"
	if sizing.SecondsAByte > 0 {
		cost += " and " + display.Span(1000*sizing.SecondsAByte) + " a kB"
	}
	parts := []string{"sized for " + display.PerSecond(sizing.Rate) + " at " + cost, "hottest task " + load}
	if sizing.HotKey != "" {
		parts = append(parts, fmt.Sprintf("key %.40q has %s", sizing.HotKey, display.Percent(sizing.HotShare)))
	}
	if sizing.Floor > 0 {
		parts = append(parts, fmt.Sprint("floor ", sizing.Floor))
	}
	if sizing.Limit != "" {
		parts = append(parts, fmt.Sprint("limit: ", sizing.Limit))
	}
	return strings.Join(parts, ", ")
}

func verdicts(checks map[string]scaler.Check) (lines []string) {
	for _, stage := range slices.Sorted(maps.Keys(checks)) {
		check, verdict := checks[stage], "held"
		if !check.Held && check.Measured > check.Predicted {
			verdict = "was too low"
		} else if !check.Held {
			verdict = "was too high"
		}
		lines = append(lines, fmt.Sprintf("%s: the prediction %s: it can take %s, and %s was predicted",
			stage, verdict, display.PerSecond(check.Measured), display.PerSecond(check.Predicted)))
	}
	return lines
}

func localTime(t time.Time) string { return t.Local().Format(time.DateTime) }
