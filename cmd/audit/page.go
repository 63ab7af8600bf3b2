package audit

import (
	_ "embed" // For the page's template.
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/controller/flink/audit"
)

//go:embed page.html
var pageTemplate string

// mostBars is how many subtasks of a vertex the page draws. Each bar of a wider one is the busiest of its neighbours.
const mostBars = 48

// printPage writes one file of HTML, which loads nothing and runs no script.
func printPage(out io.Writer, report audit.Report) error {
	page, err := template.New("audit").Funcs(template.FuncMap{
		"summary": summary, "saving": saving, "jobCells": jobCells, "vertexCells": vertexCells,
		"bars": subtaskBars, "span": display.Span,
		"class": func(word any) string { return strings.ReplaceAll(fmt.Sprint(word), " ", "-") },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	var text strings.Builder
	if err := page.Execute(&text, report); err != nil {
		return err
	}
	// The page may well be printed on a terminal.
	_, err = io.WriteString(out, display.InertLines(text.String()))
	return err
}

// subtaskBars returns how busy the subtasks are, in percent.
func subtaskBars(subtasks []audit.Subtask) (bars []int) {
	for neighbours := range slices.Chunk(subtasks, 1+(len(subtasks)-1)/mostBars) {
		busiest := 0.0
		for _, subtask := range neighbours {
			busiest = max(busiest, subtask.Busy)
		}
		bars = append(bars, int(100*busiest))
	}
	return bars
}
