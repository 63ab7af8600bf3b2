package top

import (
	"fmt"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/cmd/gauge"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline/plural"
)

// roomyWidth has room for the reason of each pipeline's last decision.
const roomyWidth = 130

func (s *Snapshot) title() []display.Cell {
	if p := s.Pipeline; p != nil {
		size := plural.Count(p.Tasks, "task")
		if p.Group != "" {
			size = "in " + p.Group
		}
		return []display.Cell{display.Strong.Sprintf("%s  ", p.Name), gauge.Health(&p.Summary), {Text: ", " + size}}
	}
	levels := s.Totals.Levels
	title := []display.Cell{{Text: plural.Count(s.Totals.Pipelines, "pipeline"), Tone: display.Strong}}
	if s.Totals.Groups > 0 {
		title = append(title, display.Cell{Text: ", " + plural.Count(s.Totals.Groups, "group")})
	}
	if sick := levels[view.Sick]; sick > 0 {
		title = append(title, display.Cell{Text: ", "}, display.Bad.Sprintf("%d sick", sick))
	}
	if ailing := levels[view.Ailing]; ailing > 0 {
		title = append(title, display.Cell{Text: ", "}, display.Warning.Sprintf("%d with a warning", ailing))
	}
	return append(title, display.Cell{Text: ", " + plural.Count(s.Totals.Tasks, "task")})
}

// overview draws a line for each of some pipelines, under one of headings. chosen is nil where there is no choosing.
func (s *Snapshot) overview(medium display.Medium, pipelines []view.Summary, chosen *view.Summary) []string {
	if s.Totals.Pipelines == 0 {
		return paragraph(medium, display.Cell{Text: "There are no pipelines yet: 'tsalps apply FILE' starts one."})
	} else if len(pipelines) == 0 {
		return paragraph(medium, display.Cell{Text: "No pipeline matches."})
	}
	margin := ""
	if chosen != nil {
		margin = "  "
	}
	table := display.Table{OneLine: true, Spare: []string{"DECISION", "GOAL", "LAG", "TASKS", "RATE"}}
	table.Head(margin+"NAME", "HEALTH", "LATENCY", "GOAL", "LAG", "RATE", "TASKS", "DECISION")
	for i := range pipelines {
		p := &pipelines[i]
		name, decision := display.Cell{Text: margin + p.Name}, ""
		if p == chosen {
			name = display.Chosen.Sprintf("> %s", p.Name)
		}
		if last := p.LastDecision; last != nil {
			if decision = last.Action + " " + s.ago(last.At) + " ago"; medium.Width == 0 || medium.Width >= roomyWidth {
				decision += ": " + last.Reason
			}
		}
		health := gauge.Health(p)
		if p.Share > 0 {
			health.Text += ", heavy"
		}
		table.Add(name, health, gauge.Latency(p), gauge.Goal(p), gauge.Lag(p), gauge.Rate(p), gauge.Tasks(p), decision)
	}
	return table.Lines(medium)
}

// brief says of the chosen pipeline what its line has no room for.
func (s *Snapshot) brief(medium display.Medium, p *view.Summary) (lines []string) {
	if p.Health.Reason != "" {
		lines = paragraph(medium, gauge.Tone(p).Sprintf("%s", p.Health.Reason))
	}
	switch {
	case p.Members != nil:
		lines = append(lines, paragraph(medium, display.Cell{Text: "a group of " + gauge.Census(p.Members)})...)
	case p.Share > 0:
		heavy := display.Warning.Sprintf("it takes %s of the time of %s", display.Percent(p.Share), p.Group)
		lines = append(lines, paragraph(medium, heavy)...)
	case p.Group != "":
		lines = append(lines, paragraph(medium, display.Faint.Sprintf("it runs in %s", p.Group))...)
	}
	if last := p.LastDecision; last != nil && last.Reason != p.Health.Reason {
		lines = append(lines, paragraph(medium, display.Cell{Text: fmt.Sprintf("%s ago: %s", s.ago(last.At), last.Reason)})...)
	}
	return lines
}

func paragraph(medium display.Medium, text display.Cell) []string {
	var table display.Table
	table.Add(text)
	return table.Lines(medium)
}
