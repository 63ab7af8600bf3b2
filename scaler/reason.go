package scaler

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/plural"
)

// notable is the least change in a number that is worth a mention.
const notable = 1.05

// clause says what one stage does and why.
type clause struct{ change, cause string }

// joinClauses makes one line, in which neighbours with the same cause give it once.
func joinClauses(clauses []clause) string {
	var line strings.Builder
	for i, c := range clauses {
		switch line.WriteString(c.change); {
		case i == len(clauses)-1:
			line.WriteString(": " + c.cause)
		case clauses[i+1].cause == c.cause:
			line.WriteString(", ")
		default:
			line.WriteString(": " + c.cause + "; ")
		}
	}
	return line.String()
}

func (s *stage) explain(m move) clause {
	if m.action == Hold {
		return clause{s.Name + " stays at " + countTasks(s.current.tasks), s.explainLimit(m.limit)}
	}
	var changes, causes []string
	if m.action != Repartition {
		changes = append(changes, fmt.Sprintf("%d → %s", s.current.tasks, countTasks(m.layout.tasks)))
		causes = append(causes, s.explainSize(m))
	}
	if change, cause := s.explainPartitioning(m); change != "" {
		changes, causes = append(changes, change), append(causes, cause)
	}
	return clause{s.Name + " " + strings.Join(changes, ", "), strings.Join(causes, ", and ")}
}

func (s *stage) explainSize(m move) string {
	source, arrivals, backlog := s.origin.source, s.atSources((*demand).arrivals), s.atSources((*demand).backlog)
	switch {
	case m.undoes && m.limit == "":
		return "lag grew after the last change"
	case m.limit != "":
		return s.explainLimit(m.limit)
	case m.layout.tasks == s.bounds.Clamp(s.current.tasks):
		return fmt.Sprintf("its parallelism is from %d to %d", s.bounds.Min, s.bounds.Max)
	case m.action == Grow && m.layout.tasks <= s.floor:
		return "that is its floor at this time"
	case m.relents:
		return "more would only wait for a full sink"
	case source.inference.guessed:
		return fmt.Sprintf("its source is held back at %s/s, and does not tell how much waits",
			FormatCount(s.origin.activity.throughput.value()))
	case m.planned != nil:
		return m.planned.explain()
	case m.action == Shrink && source.kind != live:
		return fmt.Sprintf("that is enough for %s/s", FormatCount(s.rate))
	case m.action == Shrink && arrivals*notable < s.sizedFor.arrivals:
		return fmt.Sprintf("load is down to %s/s", FormatCount(arrivals))
	case m.action == Shrink:
		return fmt.Sprintf("that is enough for %s/s", FormatCount(arrivals))
	case source.kind == stored && !source.endless && backlog > 0:
		return fmt.Sprintf("about %s records are left to read", FormatCount(backlog))
	case source.kind != live || s.open:
		return fmt.Sprintf("it is busy all the time at %s/s", FormatCount(s.activity.throughput.value()))
	}
	cause := fmt.Sprintf("load is %s/s", FormatCount(arrivals))
	if expected := s.atSources((*demand).expected); expected > notable*arrivals {
		cause += fmt.Sprintf(", forecast up to %s/s", FormatCount(expected))
	}
	if s.origin.pressed && source.excess() > 0 {
		cause += fmt.Sprintf(", with %s waiting", FormatCount(backlog))
	}
	if s.sizedFor.cost > 0 && s.cost.predict() > costJump*s.sizedFor.cost {
		cause += fmt.Sprintf(", and a record now takes %.3g ms", 1000*s.cost.predict())
	}
	return cause
}

func (o *Outlook) explain() string {
	cause := fmt.Sprintf("load is %s/s", FormatCount(o.Arrivals))
	if o.Backlog > o.Arrivals {
		cause += fmt.Sprintf(", with %s waiting", FormatCount(o.Backlog))
	}
	return fmt.Sprintf("%s, forecast up to %s/s in the next %s", cause, FormatCount(o.Peak), formatSpan(o.Seconds))
}

// formatSpan rounds seconds to one unit.
func formatSpan(seconds float64) string {
	switch {
	case seconds >= 2*3600:
		return fmt.Sprintf("%.0f hours", seconds/3600)
	case seconds >= 2*60:
		return fmt.Sprintf("%.0f minutes", seconds/60)
	default:
		return fmt.Sprintf("%.0f seconds", seconds)
	}
}

func (s *stage) explainPartitioning(m move) (change, cause string) {
	switch from, to := s.current.method, m.layout.method; {
	case from != split && to == split:
		return "splits hot keys", s.describeHotKey()
	case from == split && to != split && s.keys.worthSplitting(m.layout.tasks):
		return "back to hashing", "no key needs more than one task"
	case from == split && to != split:
		return "back to hashing", "no key is hot any more"
	case m.action == Repartition:
		return "rebalances its keys", fmt.Sprintf("one task had %.0f%% of the records", 100*s.table)
	default:
		return "", ""
	}
}

func (s *stage) explainLimit(limit Limit) string {
	throughput := FormatCount(s.activity.throughput.value())
	switch limit {
	case LimitCores:
		return fmt.Sprintf("more would not help, since the processor is the limit (%.1f of %d cores in use)",
			s.engine.used.value(), s.engine.cores)
	case LimitSink:
		return fmt.Sprintf("more would not help, since its sink %s takes only %s/s", s.sinkName(), throughput)
	case LimitSlots:
		return fmt.Sprintf("it is falling behind at %s/s, but no worker has a free slot", throughput)
	case LimitKey:
		return fmt.Sprintf("%s, and it may not be split, so the stage can take %s/s at most",
			s.describeHotKey(), FormatCount(s.capacity))
	case LimitGain:
		return fmt.Sprintf("more did not help, so something that they share is the limit (next try in %v)",
			duration(s.trial.retryAt-s.engine.now).Round(time.Second))
	case LimitTuned:
		return fmt.Sprintf("trials have shown %s to be enough for this load", countTasks(s.sizes.Max))
	case LimitPartitions:
		return fmt.Sprintf("it is falling behind at %s/s, but its source has only %d partitions", throughput, s.source.partitions)
	case LimitStalled:
		return fmt.Sprintf("%s records are stalled, and more tasks would not free them: %s",
			FormatCount(s.source.stalled-s.source.held), cmp.Or(s.engine.trouble, "a partition cannot be read"))
	case LimitOutage:
		return fmt.Sprintf("its source is out, and is taken to keep its load of %s/s: %s",
			FormatCount(s.source.arrivals()), s.source.outage)
	case LimitSource:
		return fmt.Sprintf("%s records wait, but the source does not deliver them", FormatCount(s.source.backlog()))
	default:
		return fmt.Sprintf("it is falling behind at %s/s, but its parallelism allows no more", throughput)
	}
}

// sinkName lists the stage's writes.
func (s *stage) sinkName() string {
	var names []string
	for _, step := range s.Steps {
		if _, writes := step.Operation.(*pipeline.Write); writes {
			names = append(names, strconv.Quote(step.Name))
		}
	}
	return strings.Join(names, " or ")
}

func (s *stage) describeHotKey() string {
	if !s.keys.sampled() && s.current.tasks > 1 {
		task, share := s.activity.busiest()
		return fmt.Sprintf("subtask %d has %.0f%% of the records, as if one key had %.0f%%", task, 100*share, 100*s.keys.top())
	}
	if s.keys.hottest == "" {
		return fmt.Sprintf("one key has %.0f%% of the records", 100*s.keys.top())
	}
	return fmt.Sprintf("%.40q has %.0f%% of the records", s.keys.hottest, 100*s.keys.top())
}

func countTasks(tasks int) string { return plural.Count(tasks, "task") }

// FormatCount rounds a number of records to what a reader can take in, as reasons do.
func FormatCount(records float64) string {
	switch {
	case records >= 999_950:
		return fmt.Sprintf("%.1fM", records/1e6)
	case records >= 999.5:
		return fmt.Sprintf("%.1fk", records/1e3)
	case records >= 1:
		return fmt.Sprintf("%.0f", records)
	default:
		return fmt.Sprint(math.Round(100*records) / 100)
	}
}
