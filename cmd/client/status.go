package client

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/cmd/gauge"
	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/plural"
	"github.com/tsalps/tsalps/scaler"
)

func statusCommand() *cli.Command {
	return definition{
		name: "status", usage: "show how a pipeline is doing, and where its tasks run", arguments: "NAME",
		example: "status subreddit-activity",
		action:  func(s *session) error { return show(s, about(s, (*api.Client).Status), printStatus) },
	}.build()
}

func printStatus(text *screen.Page, status view.Status) {
	text.Row("pipeline", fmt.Sprintf("%s, revision %d", status.Name, status.Revision))
	printCondition(text, &status.Summary)
	gauge.Figures(&text.Table, &status.Summary)
	if records := status.Records; status.Engine != view.Flink {
		text.Row("records", fmt.Sprintf("%d read, %d written, %d rejected (%d late)",
			records.Read, records.Written, records.Rejected, records.Late))
	} else if records.Read > 0 {
		text.Row("records", fmt.Sprintf("%d read while this process has followed the job", records.Read))
	}
	gauge.Holdings(&text.Table, &status)
	if last := status.Checkpoint; last != nil {
		text.Row("checkpoint", fmt.Sprintf("number %d, %v ago, %d bytes of which %d are new",
			last.Number, time.Since(last.At).Round(time.Second/10), last.Bytes, last.Written))
	}
	if restore := status.Restore; restore != nil {
		text.Row("restored", fmt.Sprintf("%s in %.3fs", plural.Count(restore.Rows, "row"), restore.Seconds))
	}
	if gauge.Recovery(&text.Table, status.Recovery); status.Recovery == nil && status.ExpectedOutage > 0 {
		text.Row("recovery", fmt.Sprintf("output would stop for about %.1fs if a worker were killed", status.ExpectedOutage))
	}
	if status.Flink != nil && status.Flink.Advice != "" {
		text.Row("advice", status.Flink.Advice)
	}
	printLoad(text, status)
	printTuning(text, status.Tuning)
	if status.Group != "" {
		printMemberStages(text, status.Stages)
		return
	}
	printStageLoads(text, status.Stages)
	if keys, some := gauge.HotKeys(status.Stages); some {
		text.Line("")
		text.Table = keys
	}
	if status.Tasks > 0 {
		printTasks(text, status.Stages)
	}
}

func printCondition(text *screen.Page, p *view.Summary) {
	text.Row("state", gauge.Tone(p).Sprintf("%s", p.State))
	if p.Problem != "" {
		text.Row("problem", p.Problem)
	}
	for _, trouble := range p.Troubles {
		text.Row("trouble", troubleText(trouble))
	}
	for _, warning := range p.Warnings {
		text.Row("warning", warning)
	}
	if reason := p.Health.Reason; reason != "" && p.Problem == "" && len(p.Troubles) == 0 && !slices.Contains(p.Warnings, reason) {
		text.Row("health", gauge.Tone(p).Sprintf("%s: %s", p.Health.Level, reason))
	}
}

func printStageLoads(text *screen.Page, stages []view.StageStatus) {
	text.Line("")
	text.Head("STAGE", "TASKS", "PARTITIONING", "RATE", "BUSIEST", "STEPS")
	text.Spare("PARTITIONING", "RATE")
	for i := range stages {
		stage := &stages[i]
		rate, load := "", display.Cell{}
		if len(stage.Tasks) > 0 {
			rate, load = display.PerSecond(stage.Rate), gauge.Load(stage.Hottest)
		}
		if stage.Bottleneck {
			load.Text += " bottleneck"
		}
		text.Row(stage.Name, gauge.Size(stage), stage.Partitioning, rate, load, strings.Join(stage.Steps, ", "))
	}
}

// printMemberStages has no loads, as the tasks are the group's.
func printMemberStages(text *screen.Page, stages []view.StageStatus) {
	text.Line("")
	text.Head("STAGE", "TASK", "WORKER", "STEPS")
	for _, stage := range stages {
		var task view.TaskStatus
		if len(stage.Tasks) > 0 {
			task = stage.Tasks[0]
		}
		text.Row(stage.Name, task.ID, task.Worker, strings.Join(stage.Steps, ", "))
	}
}

func printTasks(text *screen.Page, stages []view.StageStatus) {
	text.Line("")
	text.Head("TASK", "WORKER", "STATE ROWS", "RATE", "BUSY")
	text.Spare("RATE", "STATE ROWS")
	for _, stage := range stages {
		for _, task := range stage.Tasks {
			text.Row(task.ID, task.Worker, task.StateRows, display.PerSecond(task.Rate), gauge.Load(task.Busy))
		}
	}
}

// failureOf is the error of a command that finds a pipeline failed.
func failureOf(p *view.Summary) error {
	return fmt.Errorf("%s has failed: %s\nmend the cause and run 'tsalps start %[1]s', or edit the file and apply it",
		p.Name, p.Problem)
}

func troubleText(trouble pipeline.Trouble) string {
	return fmt.Sprintf("%s, for %v: %s", trouble.Step, time.Since(trouble.Since).Round(time.Second), trouble.Cause)
}

// printLoad adds the rows on what arrives, and on what the controller makes of it.
func printLoad(text *screen.Page, status view.Status) {
	for _, demand := range status.Sources {
		load := demand.Stage + ": " + demandText(demand)
		if demand.CatchUp > 0 {
			load += "; caught up at " + localTime(time.Now().Add(display.Seconds(demand.CatchUp)))
		}
		text.Row("load", load)
	}
	if status.Forecast != nil {
		text.Row("forecast", forecastText(status.Forecast))
	}
	for _, stage := range status.Stages {
		if stage.Watermark != nil {
			text.Row("watermark", stage.Name+": "+watermarkText(stage.Watermark))
		}
	}
	for _, cause := range status.Now {
		if cause.State != string(status.State) {
			text.Row("scaling", cause.State+": "+cause.Reason)
		}
	}
}

func forecastText(forecast *view.ForecastStatus) string {
	last := forecast.Path[len(forecast.Path)-1]
	text := fmt.Sprintf("%s in %v (%s to %s)",
		display.PerSecond(last.Value), display.Span(forecast.StepSeconds*float64(len(forecast.Path))),
		scaler.FormatCount(last.Low), display.PerSecond(last.High))
	var seasons []string
	for _, season := range forecast.SeasonSeconds {
		seasons = append(seasons, display.Span(season))
	}
	if len(seasons) > 0 {
		text += ", repeating every " + strings.Join(seasons, " and ")
	}
	if forecast.Accuracy.Error == 0 && forecast.Accuracy.Naive == 0 {
		return text + "; no error has been measured yet"
	}
	return text + fmt.Sprintf("; its recent error is %s, against %s for assuming no change",
		display.PerSecond(forecast.Accuracy.Error), display.PerSecond(forecast.Accuracy.Naive))
}

func watermarkText(watermark *pipeline.Watermark) string {
	reached := "no time yet"
	if !watermark.At.IsZero() {
		reached = watermark.At.UTC().Format(time.RFC3339)
	}
	return reached + ", held by " + cmp.Or(watermark.HeldBy, "nothing")
}
