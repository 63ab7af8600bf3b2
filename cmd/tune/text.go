package tune

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/controller/tuning/study"
	"github.com/tsalps/tsalps/pipeline/plural"
	"github.com/tsalps/tsalps/scaler"
)

func (r *report) print(out io.Writer, asJSON bool) error {
	if asJSON {
		return screen.PrintJSON(out, r)
	}
	text := screen.NewPage(out)
	text.Line("%s: %s %s in %s, on a recording of %s records", r.Name, plural.Count(r.Trials, "trial"), r.Place,
		display.Span(math.Round(r.Took)), scaler.FormatCount(float64(r.Recorded)))
	text.Line("Load: %s, %s.", display.PerSecond(r.Load.Rate), r.Load.Reason)
	text.Line("Goals: latency %s, recovery %s. In brackets are %s confidence intervals.",
		display.Span(r.Goals.Latency), display.Span(r.Goals.Recovery), display.Percent(r.Confidence))
	text.Line("")
	r.printTable(text)
	text.Line("")
	r.printPlot(text)
	text.Line("")
	for _, note := range r.Notes {
		text.Line("%s", note)
	}
	if r.Best == "" {
		text.Line("No configuration met the goals. %s", r.Unmet)
	} else {
		r.printAdvice(text)
	}
	return text.Flush()
}

func (r *report) printTable(text *screen.Page) {
	keys := slices.DeleteFunc([]string{"checkpoint", "batch", "memory", "slots"}, func(key string) bool {
		return !slices.ContainsFunc(r.Configurations, func(row reportRow) bool { return row.Settings[key] != "" })
	})
	heads, stages := []string{"ID", "TASKS"}, []string{}
	for _, key := range keys {
		heads = append(heads, strings.Replace(strings.ToUpper(key), "MEMORY", "BOUND", 1))
	}
	text.Head(append(heads, "LATENCY", "RECOVERY", "THROUGHPUT", "CORES", "MEMORY", "MET")...)
	text.Spare("CORES", "THROUGHPUT", "MEMORY")
	for _, row := range r.Configurations {
		var sizes []string
		for _, tasks := range row.result.Configuration.Tasks {
			sizes = append(sizes, strconv.Itoa(tasks))
		}
		cells, recovery := []any{row.Label, strings.Join(sizes, "+")}, "falls behind"
		for _, key := range keys {
			cells = append(cells, cmp.Or(row.Settings[key], "-"))
		}
		if row.Recovery != nil {
			recovery = withInterval(*row.Recovery, roughSpan)
		}
		memory := withInterval(row.Memory, func(bytes float64) string { return fmt.Sprintf("%.0fMiB", bytes/(1<<20)) })
		text.Row(append(cells, withInterval(row.Latency, roughSpan), recovery, withInterval(row.Throughput, scaler.FormatCount),
			row.Cores, memory, fmt.Sprintf("%d of %d", row.Met, row.Trials))...)
	}
	for _, stage := range r.spec.Stages {
		stages = append(stages, stage.Name)
	}
	text.Line("TASKS are those of %s. MET counts the trials that met both goals.", strings.Join(stages, " + "))
}

func roughSpan(seconds float64) string { return display.Span(twoDigits(seconds)) }

func withInterval(e study.Estimate, spell func(float64) string) string {
	const negligible = 1.02
	if e.High <= negligible*e.Low || spell(e.Low) == spell(e.High) {
		return spell(e.Mean)
	}
	return fmt.Sprintf("%s (%s-%s)", spell(e.Mean), spell(e.Low), spell(e.High))
}

// printPlot sets cost against the share of a goal that each configuration took at worst, on a logarithmic scale.
func (r *report) printPlot(text *screen.Page) {
	const decade, goal, width = 16, 3 * 16, 4 * 16
	rows := slices.Clone(r.Configurations)
	slices.SortStableFunc(rows, func(a, b reportRow) int { return cmp.Compare(b.Cores, a.Cores) })
	lines := []string{"cores"}
	for len(rows) > 0 {
		cores, line := rows[0].Cores, []byte(strings.Repeat(" ", width+2))
		line[goal] = ':'
		for ; len(rows) > 0 && rows[0].Cores == cores; rows = rows[1:] {
			at, away := min(max(goal+int(math.Round(decade*math.Log10(max(rows[0].result.Strain, 1e-9)))), 0), width), 1
			if rows[0].Meets {
				away = -1
			}
			// A place that is taken gives way to the next on the same side of the goal.
			for at > 0 && at < width && strings.TrimSpace(string(line[at:at+len(rows[0].Label)])) != "" {
				at += away
			}
			copy(line[at:], rows[0].Label)
		}
		lines = append(lines, strings.TrimRight(fmt.Sprintf("%5.0f |%s", cores, line), " "))
	}
	text.Add(append(lines, "       "+strings.Repeat("+"+strings.Repeat("-", decade-1), width/decade)+"+",
		fmt.Sprintf("       %-*s%-*s%-*s%-*s%s", decade, "0.1%", decade, "1%", decade, "10%", decade, "the goal", "10x"),
		"       worst latency or recovery, as a share of its goal"))
}
