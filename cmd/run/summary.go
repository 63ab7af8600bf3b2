package run

import (
	"fmt"
	"strings"
	"time"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/controller/lone"
	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/plural"
)

// mostSummarised is the size of the largest group whose pipelines each have a summary.
const mostSummarised = 10

// endProgress takes a pipeline's progress away.
func (r *reporter) endProgress(spec *pipeline.Spec) {
	r.with(spec.Name, func(s *jobReport) { s.over = true })
}

// summarise closes a run that went well. records includes its earlier attempts, and tally and took do not.
func (r *reporter) summarise(spec *pipeline.Spec, records pipeline.RecordCounts, tally dataplane.Tally, took time.Duration) {
	lines := []string{headline(records, took)}
	if tally.Read > 0 {
		lines[0] += " (" + display.PerSecond(float64(tally.Read)/took.Seconds()) + ")"
	}
	if tally.Read < records.Read {
		lines = append(lines, "since the checkpoint: read "+plural.Count(tally.Read, "record"))
	}
	if tally.Filtered > 0 {
		lines = append(lines, "filtered out: "+plural.Count(tally.Filtered, "record"))
	}
	r.conclude(spec, lines, tally.Written)
}

func headline(records pipeline.RecordCounts, took time.Duration) string {
	return fmt.Sprintf("read %s and wrote %s in %v",
		plural.Count(records.Read, "record"), plural.Count(records.Written, "row"), took.Round(time.Millisecond))
}

// summariseMembers gives each pipeline of a small group a summary of its own.
func (r *reporter) summariseMembers(g *lone.Group, took time.Duration) {
	if g.Size() > mostSummarised {
		return
	}
	members, all := g.Figures()
	for i, figures := range all {
		spec, err := members[i].Definition.Parse()
		if err != nil {
			continue // It has failed, which is told of next.
		}
		lines := []string{headline(figures.Records, took)}
		if figures.Records.Rejected > 0 {
			lines = append(lines, "rejected: "+plural.Count(figures.Records.Rejected, "record"))
		}
		r.conclude(spec, lines, nil)
	}
}

// summariseOnFlink is summarise for an engine that does not count exactly what it reads.
func (r *reporter) summariseOnFlink(spec *pipeline.Spec, took time.Duration) {
	r.conclude(spec, []string{"followed on Flink for " + display.Span(took.Seconds())}, nil)
}

// conclude adds the outputs and the scaling to a summary, and prints it in one piece.
func (r *reporter) conclude(spec *pipeline.Spec, lines []string, written map[string]int64) {
	for _, step := range spec.Steps {
		if write, ok := step.Operation.(*pipeline.Write); ok {
			place := display.Inert(write.URL)
			if write.URL == pipeline.StandardStream {
				place = "standard output"
			}
			if rows, counted := written[step.Name]; counted {
				place = plural.Count(rows, "row") + " to " + place
			}
			lines = append(lines, "output: "+place)
		}
	}
	r.with(spec.Name, func(s *jobReport) {
		if scaling := s.Scaling(); scaling != "" {
			lines = append(lines, "scaling: "+scaling)
		}
	})
	r.messages.Print(spec.Name + ": " + strings.Join(lines, "\n  "))
}
