// Package gauge words a pipeline's figures, the same for list, status and top. A figure that is not known is empty.
package gauge

import (
	"fmt"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline/plural"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

const (
	barWidth = 10
	// A task that is busier than these shares is busy, and then full.
	busy, full = 0.7, 0.9
	// hotKeys is how many of a stage's keys are shown, if they have at least hotShare of its records.
	hotKeys, hotShare = 5, 0.01
)

// Tone returns that of a pipeline's health.
func Tone(p *view.Summary) display.Tone {
	switch p.Health.Level {
	case view.Sick:
		return display.Bad
	case view.Ailing:
		return display.Warning
	case view.Healthy:
		return display.Good
	default:
		return display.Faint
	}
}

// Health returns that of a pipeline that runs, and the state of any other.
func Health(p *view.Summary) display.Cell {
	if p.State != raftstore.Running {
		return Tone(p).Sprintf("%s", p.State)
	}
	return Tone(p).Sprintf("%s", p.Health.Level)
}

// Goal returns the latency that a pipeline is held to.
func Goal(p *view.Summary) string {
	if !p.Endless {
		return ""
	}
	return display.Span(p.Goal)
}

// Latency returns the 99th percentile.
func Latency(p *view.Summary) display.Cell { return againstGoal(p, p.Latency) }

// Lag returns how far a pipeline is behind its input.
func Lag(p *view.Summary) display.Cell {
	if p.Lag != nil && p.Lag.Seconds == 0 {
		return display.Cell{Text: scaler.FormatCount(float64(p.Lag.Records))}
	} else if p.Lag != nil {
		return againstGoal(p, p.Lag.Seconds)
	}
	return display.Cell{}
}

func againstGoal(p *view.Summary, seconds float64) display.Cell {
	switch {
	case seconds == 0:
		return display.Cell{}
	case p.Endless && seconds > p.Goal:
		return display.Bad.Sprintf("%s", display.Span(seconds))
	default:
		return display.Cell{Text: display.Span(seconds)}
	}
}

// Tasks returns how many a pipeline has.
func Tasks(p *view.Summary) string {
	if p.Group != "" {
		return "shared"
	}
	return fmt.Sprint(p.Tasks)
}

// Rate returns what a pipeline reads, which only its group knows of a member.
func Rate(p *view.Summary) string {
	if p.State != raftstore.Running || p.Group != "" {
		return ""
	}
	return display.PerSecond(p.Rate)
}

// Figures adds a row of label and value for each that is known.
func Figures(table *display.Table, p *view.Summary) {
	if rate := Rate(p); rate != "" {
		table.Add("rate", rate)
	}
	if latency := Latency(p); latency.Text != "" {
		if p.Endless {
			latency.Text += ", for a goal of " + Goal(p)
		}
		table.Add("latency", latency)
	}
	if lag := Lag(p); lag.Text != "" {
		waiting := scaler.FormatCount(float64(p.Lag.Records)) + " waiting"
		if p.Lag.Seconds > 0 {
			waiting = lag.Text + ", with " + waiting
		}
		table.Add("lag", display.Cell{Text: waiting, Tone: lag.Tone})
	}
	if saving := p.Saving; saving != nil && saving.Share >= 0.005 {
		table.Add("saved", display.Percent(saving.Share)+" against a fixed "+plural.Count(saving.FixedTasks, "task"))
	}
}

// Size returns a stage's tasks, and what keeps them from being otherwise.
func Size(stage *view.StageStatus) string {
	size := fmt.Sprint(stage.Parallelism)
	if stage.Wanted > stage.Parallelism {
		size += fmt.Sprintf(" of %d wanted", stage.Wanted)
	}
	if stage.Pinned {
		size += " (pinned)"
	}
	if stage.Floor > 0 {
		size += fmt.Sprintf(" (floor %d)", stage.Floor)
	}
	if stage.Advised > 0 && stage.Advised != stage.Parallelism {
		size += fmt.Sprintf(" (%d advised)", stage.Advised)
	}
	return size
}

// Load returns how busy a task is.
func Load(share float64) display.Cell {
	switch text := display.Percent(share); {
	case share > full:
		return display.Cell{Text: text, Tone: display.Bad}
	case share > busy:
		return display.Cell{Text: text, Tone: display.Warning}
	default:
		return display.Cell{Text: text}
	}
}

// LoadBar is Load with a bar.
func LoadBar(share float64) display.Cell {
	load := Load(share)
	return load.Tone.Sprintf("%s %4s", display.Bar(share, barWidth), load.Text)
}

// HotKeys returns a table of the commonest keys, and whether there are any.
func HotKeys(stages []view.StageStatus) (table display.Table, some bool) {
	table.Head("HOT KEY", "SHARE", "REPLICAS", "STAGE")
	for _, stage := range stages {
		if stage.Keys == nil {
			continue
		}
		for _, key := range stage.Keys.Hot[:min(len(stage.Keys.Hot), hotKeys)] {
			if key.Share >= hotShare {
				table.Add(`"`+key.Key+`"`, display.Percent(key.Share), key.Replicas, stage.Name)
				some = true
			}
		}
	}
	return table, some
}
