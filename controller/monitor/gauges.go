package monitor

import (
	"context"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
)

// patience bounds a leader's check that it still leads.
const patience = 2 * time.Second

// Pipelines tells how each that is listed is doing, whether or not it runs. It tells nothing where list fails, as on a follower.
func Pipelines(list func(context.Context) ([]view.Summary, error)) prometheus.Collector {
	ofMember := controller.MemberMetrics()
	return collector(func(out page) {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		summaries, _ := list(ctx)
		for i := range summaries {
			if out.pipeline(&summaries[i]); summaries[i].Group != "" {
				for _, sample := range ofMember(&summaries[i]) {
					out <- sample
				}
			}
		}
	})
}

func (p page) pipeline(s *view.Summary) {
	gauge := func(name, help string, value float64, labels ...string) {
		p.gauge("pipeline_"+name, help, value, append(labels, "pipeline", s.Name)...)
	}
	if s.Members != nil {
		p.group(s.Name, s.Members)
	} else if s.Group != "" {
		gauge("group", "1, with the group that the pipeline runs in as a label.", 1, "group", s.Group)
	}
	gauge("state", "1, with the pipeline's state as a label.", 1, "state", string(s.State))
	gauge("endless", "1 if its input does not end, so that it is held to its latency goal, else 0.", oneIf(s.Endless))
	gauge("troubles", "Sources, lookups and sinks that are waiting out a fault.", float64(len(s.Troubles)))
	gauge("frozen", "1 while a freeze keeps the controller from scaling it, else 0.", oneIf(slices.Contains(s.Controls, "frozen")))
	if s.Lag != nil && s.Endless {
		gauge("lag_seconds", "How long the input that waits unread took to arrive.", s.Lag.Seconds)
	}
	if s.Saving != nil {
		gauge("fixed_tasks", "The tasks that a fixed size for the highest load so far would have.", float64(s.Saving.FixedTasks))
	}
	if s.State == raftstore.Running && !s.Checkpointed.IsZero() {
		gauge("checkpoint_age_seconds", "Time since the last checkpoint.", time.Since(s.Checkpointed).Seconds())
	}
}

func (p page) group(name string, m *view.Membership) {
	for state, count := range map[string]int{
		"well": m.Count - m.Stopped - m.Failed - m.Troubled, "troubled": m.Troubled, "failed": m.Failed, "stopped": m.Stopped,
	} {
		p.gauge("group_members", "Pipelines that run in the group, by state.", float64(count), "pipeline", name, "state", state)
	}
	p.gauge("group_shapes", "Different shapes among the group's pipelines.", float64(m.Shapes), "pipeline", name)
}

// Cluster tells whether a server leads and, if so, of the workers.
func Cluster(census func() (wanted int, byState map[string]int, leading bool)) prometheus.Collector {
	return collector(func(out page) {
		wanted, byState, leading := census()
		if out.gauge("leader", "1 on the server that leads, else 0.", oneIf(leading)); !leading {
			return
		}
		out.gauge("workers_wanted", "Workers that the pipelines need, or will by the time that one has started.", float64(wanted))
		for state, count := range byState {
			out.gauge("workers", "Workers that have joined, by state.", float64(count), "state", state)
		}
	})
}

// Worker tells of a process that runs tasks.
func Worker(slots int) prometheus.Collector {
	return collector(func(out page) { out.gauge("worker_slots", "Tasks that the worker takes at most.", float64(slots)) })
}
