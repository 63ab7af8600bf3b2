package audit

import (
	"fmt"
	"io"
	"strconv"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/controller/flink/audit"
	"github.com/tsalps/tsalps/pipeline/plural"
)

func printText(out io.Writer, report audit.Report) error {
	text := screen.NewPage(out)
	text.Line("Flink %s at %s", report.Version, report.URL)
	text.Line("%s", summary(report))
	if len(report.Jobs) > 1 {
		text.Line("")
		text.Head("JOB", "VERDICT", "BOTTLENECK", "SLOTS", "ADVISED", "CHECKPOINTS", "MANAGEABLE")
		text.Spare("MANAGEABLE", "CHECKPOINTS")
		for _, job := range report.Jobs {
			text.Row(jobCells(job)...)
		}
	}
	for _, job := range report.Jobs {
		text.Line("")
		printJob(text, job)
	}
	return text.Flush()
}

func printJob(text *screen.Page, job audit.Job) {
	text.Line("%s (%s): %s", job.Name, job.ID, jobSummary(job))
	if len(job.Vertices) > 0 {
		text.Head("  VERTEX", "SUBTASKS", "ADVISED", "OFFERED", "TAKEN", "LOAD", "BACKPRESSURE", "SKEW")
		text.Spare("BACKPRESSURE", "TAKEN")
	}
	for _, vertex := range job.Vertices {
		text.Row(append([]any{"  " + vertex.Name, vertex.Parallelism}, vertexCells(vertex)...)...)
	}
	for _, finding := range job.Findings {
		text.Line("  %s", finding)
	}
	if job.Checkpoints != nil {
		text.Line("  Checkpoints are %s: %s.", job.Checkpoints.Health, job.Checkpoints.Detail)
	}
	for _, obstacle := range job.Obstacles {
		if obstacle.Blocks {
			text.Line("  It cannot be managed yet: %s.", obstacle)
		} else {
			text.Line("  Take note: %s.", obstacle)
		}
	}
	if job.Manageable {
		text.Line("  It can be managed.")
	}
}

func summary(report audit.Report) string {
	slots, machines := report.Slots, report.TaskManagers
	if len(report.Jobs) == 0 {
		return "No job is running."
	}
	return fmt.Sprintf("Jobs take %d of %s on %s. At the advised sizes they take %s, on %s.",
		slots.Now, plural.Count(report.TotalSlots, "slot"), plural.Count(machines.Now, "TaskManager"),
		advisedCount(slots, "slot"), advisedCount(machines, "TaskManager"))
}

func advisedCount(sizing audit.Sizing, noun string) string {
	return fmt.Sprintf("%s (%s)", plural.Count(sizing.Advised, noun), saving(sizing))
}

func saving(sizing audit.Sizing) string {
	switch {
	case sizing.Saved > 0:
		return fmt.Sprint(sizing.Saved, " saved")
	case sizing.Saved < 0:
		return fmt.Sprint(-sizing.Saved, " more")
	default:
		return "no change"
	}
}

func jobSummary(job audit.Job) string {
	if job.Bottleneck == "" {
		return string(job.Verdict)
	}
	return fmt.Sprintf("%s. The bottleneck is %s. Advised: %s", job.Verdict, job.Bottleneck, advisedCount(job.Slots, "slot"))
}

func verdictTone(verdict audit.Verdict) display.Tone {
	return map[audit.Verdict]display.Tone{
		audit.Behind: display.Bad, audit.Tight: display.Warning, audit.Oversized: display.Warning, audit.WellSized: display.Good,
	}[verdict]
}

func jobCells(job audit.Job) []any {
	var advised, checkpoints, manageable string
	if job.Bottleneck != "" {
		advised = strconv.Itoa(job.Slots.Advised)
	}
	if job.Checkpoints != nil {
		checkpoints, manageable = string(job.Checkpoints.Health), "no"
	}
	if job.Manageable {
		manageable = "yes"
	}
	verdict := verdictTone(job.Verdict).Sprintf("%s", job.Verdict)
	return []any{job.Name, verdict, job.Bottleneck, job.Slots.Now, advised, checkpoints, manageable}
}

// vertexCells returns the advised size, the rates offered and taken, the load, the backpressure and the skew. Unknown is empty.
func vertexCells(vertex audit.Vertex) []any {
	if vertex.Measurement == nil {
		return []any{"", "", "", "", "", ""}
	}
	advised, offered, load, skew := strconv.Itoa(vertex.Advised), display.PerSecond(vertex.Offered), display.Percent(vertex.Load), ""
	if vertex.Guess {
		advised, offered, load = advised+"?", "?", "?"
	}
	if vertex.Untimed {
		advised, load = strconv.Itoa(vertex.Advised), "?"
	}
	if vertex.Skew > 0 && vertex.Parallelism > 1 {
		skew = fmt.Sprintf("%.1fx", vertex.Skew)
	}
	return []any{advised, offered, display.PerSecond(vertex.Taken), load, display.Percent(vertex.Backpressure), skew}
}
