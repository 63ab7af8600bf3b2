package partition

import (
	"slices"
	"strconv"

	"github.com/tsalps/tsalps/experiments/figure"
)

// Charts returns a chart over the task counts and, if there are several streams, one over the streams.
func Charts(results []Result) []figure.Chart[Result] {
	stream := func(r Result) string { return r.Stream }
	tasks := func(r Result) string { return strconv.Itoa(r.Layout.Tasks) }
	byTasks := figure.Chart[Result]{
		File: ByTasksFile, Results: results, Axis: "tasks", Along: tasks, Row: stream,
		Method: func(r Result) figure.Series {
			return figure.Series{Name: string(r.Method), Style: slices.Index(Methods(), r.Method)}
		},
		Panels: []figure.Panel[Result]{
			{Label: "hottest, % above mean", Floor: 0.1, Of: func(r Result) float64 { return 100 * (r.Imbalance - 1) }},
			{Label: "excess copies a window", Floor: 1, Of: func(r Result) float64 { return r.Window.Excess }},
			{Label: "% across workers", Of: func(r Result) float64 { return 100 * r.Crossing }},
			{Label: "ns a record", Of: func(r Result) float64 { return r.Nanoseconds }},
		},
	}
	if len(figure.Distinct(results, stream)) == 1 {
		return []figure.Chart[Result]{byTasks}
	}
	bySkew := byTasks
	bySkew.File, bySkew.Axis, bySkew.Along, bySkew.Row = BySkewFile, "", stream, func(r Result) string { return tasks(r) + " tasks" }
	return []figure.Chart[Result]{byTasks, bySkew}
}
