package search

import (
	"math"
	"slices"

	"github.com/tsalps/tsalps/controller/tuning/trial"
)

// following tells what ALPS would make of a configuration, whose sizes are only a ceiling to it.
// A nil following runs a configuration as it is.
type following struct {
	// running is what carries load now, and expected the load that is asked about.
	running        trial.Configuration
	load, expected float64
	// busy is how many tasks of each stage running keeps busy at the level's rate, once that has been worked out.
	busy []float64
}

// run returns the configuration with the sizes that ALPS would choose: the present ones, and the work that would be added.
func (f *following) run(m *models, c trial.Configuration) trial.Configuration {
	if f == nil {
		return c
	}
	if f.busy == nil {
		f.busy = m.busyTasks(f.running)
	}
	tasks := slices.Clone(f.running.Tasks)
	for i, busy := range m.busyTasks(trial.Configuration{Tasks: f.running.Tasks, Settings: c.Settings}) {
		added := (busy*f.expected - f.busy[i]*f.load) / m.rate
		bounds := m.space.Stages[i]
		if tasks[i] = bounds.Clamp(tasks[i] + int(math.Round(min(added, float64(bounds.Max))))); c.Tasks != nil {
			tasks[i] = min(tasks[i], c.Tasks[i])
		}
	}
	return trial.Configuration{Tasks: tasks, Settings: c.Settings}
}

// usable returns the proven configurations that should meet the latency goal at ALPS's sizes too.
// Fewer tasks may take fewer workers, which then have less memory between them.
func (l *level) usable(f *following) []Finding {
	if f == nil {
		return l.proven
	}
	return slices.DeleteFunc(slices.Clone(l.proven), func(finding Finding) bool {
		tried, run := l.shape(finding.Configuration), l.shape(f.run(l.models, finding.Configuration))
		run.features[queueing] = queueingAt(math.Exp(l.use(&tried).mean))
		return run.held < tried.held && l.timely(&run) < sure
	})
}
