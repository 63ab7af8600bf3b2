package top

import (
	"slices"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/cmd/gauge"
)

// detail draws one pipeline.
func (s *Snapshot) detail(medium display.Medium) []string {
	tables := []display.Table{s.figures()}
	if s.Pipeline.Group == "" {
		tables = append(tables, s.stages())
	}
	if keys, some := gauge.HotKeys(s.Pipeline.Stages); some {
		keys.OneLine = true
		tables = append(tables, keys)
	}
	if len(s.Decisions) > 0 {
		tables = append(tables, s.decisions())
	}
	var lines []string
	for _, table := range tables {
		lines = append(append(lines, table.Lines(medium)...), "")
	}
	return lines[:len(lines)-1]
}

func (s *Snapshot) figures() (table display.Table) {
	p := &s.Pipeline.Summary
	if p.Health.Reason != "" {
		table.Add("problem", gauge.Tone(p).Sprintf("%s", p.Health.Reason))
	}
	if gauge.Figures(&table, p); len(p.Spark) > 1 && gauge.Rate(p) != "" {
		table.Add("load", sparkline(p.Spark))
	}
	gauge.Holdings(&table, s.Pipeline)
	gauge.Recovery(&table, s.Pipeline.Recovery)
	for _, cause := range s.Pipeline.Now {
		if cause.Reason != p.Health.Reason {
			table.Add("scaling", cause.State+": "+cause.Reason)
		}
	}
	return table
}

func (s *Snapshot) stages() display.Table {
	table := display.Table{OneLine: true, Spare: []string{"PARTITIONING", "RATE"}}
	table.Head("STAGE", "TASKS", "RATE", "PARTITIONING", "BUSIEST TASK")
	for i := range s.Pipeline.Stages {
		stage := &s.Pipeline.Stages[i]
		row := []any{stage.Name, gauge.Size(stage), display.PerSecond(stage.Rate), stage.Partitioning, gauge.LoadBar(stage.Hottest)}
		if stage.Bottleneck {
			row = append(row, display.Strong.Sprintf("bottleneck"))
		}
		table.Add(row...)
	}
	return table
}

func (s *Snapshot) decisions() (table display.Table) {
	table.Head("AGO", "DECISION")
	for i := range s.Decisions {
		table.Add(s.ago(s.Decisions[i].At), s.Decisions[i].Reason)
	}
	return table
}

// sparkline draws values from zero up to the largest.
func sparkline(values []float32) string {
	heights, largest := []rune("▁▂▃▄▅▆▇█"), slices.Max(values)
	line := slices.Repeat(heights[:1], len(values))
	for i, value := range values {
		if value > 0 {
			line[i] = heights[int(value/largest*float32(len(heights)-1)+0.5)]
		}
	}
	return string(line)
}
