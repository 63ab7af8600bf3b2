package scaler

import (
	"fmt"
	"math"
	"strings"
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

func (s *stage) explain(m move, cpu *processor) clause {
	if m.action == Hold {
		return clause{s.Name + " stays at " + countTasks(s.current.tasks), s.explainLimit(m.limit, cpu)}
	}
	var changes, causes []string
	if m.action != Repartition {
		changes = append(changes, fmt.Sprintf("%d → %s", s.current.tasks, countTasks(m.layout.tasks)))
		causes = append(causes, s.explainSize(m, cpu))
	}
	if change, cause := s.explainPartitioning(m); change != "" {
		changes, causes = append(changes, change), append(causes, cause)
	}
	return clause{s.Name + " " + strings.Join(changes, ", "), strings.Join(causes, ", and ")}
}

func (s *stage) explainSize(m move, cpu *processor) string {
	source := s.origin.source
	switch {
	case m.limit != "":
		return s.explainLimit(m.limit, cpu)
	case m.action == Shrink && source.kind != live:
		return fmt.Sprintf("that is enough for %s/s", FormatCount(s.rate))
	case m.action == Shrink && source.arrivals*notable < s.sizedFor.arrivals:
		return fmt.Sprintf("load is down to %s/s", FormatCount(source.arrivals))
	case m.action == Shrink:
		return fmt.Sprintf("that is enough for %s/s", FormatCount(source.arrivals))
	case source.kind == stored && !source.endless && source.backlog() > 0:
		return fmt.Sprintf("about %s records are left to read", FormatCount(source.backlog()))
	case source.kind != live || s.open:
		return fmt.Sprintf("it is busy all the time at %s/s", FormatCount(s.activity.throughput.value()))
	}
	cause := fmt.Sprintf("load is %s/s", FormatCount(source.arrivals))
	if source.expected() > notable*source.arrivals {
		cause += fmt.Sprintf(", forecast up to %s/s", FormatCount(source.expected()))
	}
	if s.origin.pressed && source.backlog()/source.drain > (notable-1)*source.arrivals {
		cause += fmt.Sprintf(", with %s waiting", FormatCount(source.backlog()))
	}
	if s.sizedFor.cost > 0 && s.cost.predict() > costJump*s.sizedFor.cost {
		cause += fmt.Sprintf(", and a record now takes %.3g ms", 1000*s.cost.predict())
	}
	return cause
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
		return "rebalances its keys", fmt.Sprintf("one task had %.0f%% of the records", 100*s.current.share)
	default:
		return "", ""
	}
}

func (s *stage) explainLimit(limit Limit, cpu *processor) string {
	throughput := FormatCount(s.activity.throughput.value())
	switch limit {
	case LimitCores:
		return fmt.Sprintf("more would not help, since the processor is the limit (%.1f of %d cores in use)",
			cpu.used.value(), cpu.cores)
	case LimitSink:
		return fmt.Sprintf("more would not help, since its output takes only %s/s", throughput)
	case LimitSlots:
		return fmt.Sprintf("it is falling behind at %s/s, but no worker has a free slot", throughput)
	case LimitKey:
		return fmt.Sprintf("%s, and only partitioning auto or tsa can split it", s.describeHotKey())
	case LimitGain:
		return fmt.Sprintf("more did not help, so something that they share is the limit (next try in %.0fs)", s.trial.pause)
	case LimitSource:
		return fmt.Sprintf("%s records wait, but the source does not deliver them", FormatCount(s.source.backlog()))
	default:
		return fmt.Sprintf("it is falling behind at %s/s, but its parallelism allows no more", throughput)
	}
}

func (s *stage) describeHotKey() string {
	if s.keys.hottest == "" {
		return fmt.Sprintf("one key has %.0f%% of the records", 100*s.keys.top())
	}
	return fmt.Sprintf("%.40q has %.0f%% of the records", s.keys.hottest, 100*s.keys.top())
}

func countTasks(tasks int) string {
	if tasks == 1 {
		return "1 task"
	}
	return fmt.Sprintf("%d tasks", tasks)
}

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
