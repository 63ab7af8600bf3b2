package scaler

import (
	"math"

	"github.com/tsalps/tsalps/pipeline"
)

const (
	// usableCores is the share of the cores in use from which none is left.
	usableCores = 0.8
	// Tasks that are busy seemsWaiting times as long as the processor are waiting
	// for something, or share the machine with other programs. At surelyWaiting it is the first.
	seemsWaiting, surelyWaiting = 3, 10
	// patience is the seconds for which tasks must seem to wait before a run that ends is disturbed to find out.
	patience = 2.0
)

// processor tells tasks that wait from tasks that compute, by comparing the
// time that they are busy with the processor time that the engine uses.
type processor struct {
	// cores is 0 if the engine does not say.
	cores int
	// used is in cores, and busy in tasks.
	used average
	busy float64
	// seemed is the seconds for which tasks have seemed to wait.
	seemed float64
}

func (p *processor) observe(observation *pipeline.Observation, stages []*stage) {
	seconds := observation.Interval.Seconds()
	p.cores, p.busy = max(observation.Cores, 0), 0
	kept := fading(seconds, quickMemory)
	for _, s := range stages {
		if p.busy += s.activity.busy.value(); s.activity.resized {
			kept = 0
		}
	}
	p.used.add(max(observation.CPU.Seconds(), 0), seconds, kept)
	if p.seemed += seconds; p.busy < seemsWaiting*p.used.value() {
		p.seemed = 0
	}
}

// computing reports whether tasks are known to spend their busy time on the processor.
func (p *processor) computing() bool { return p.cores > 0 && p.used.value() > 0 && p.seemed == 0 }

func (p *processor) full() bool { return p.used.value() > usableCores*float64(p.cores) }

// mostTasks returns how many tasks the cores can serve for a stage. That is more
// than there are cores only if its tasks wait: then as many as would use them up.
func (p *processor) mostTasks(s *stage) float64 {
	used, cores, busy := p.used.value(), float64(p.cores), s.activity.busy.value()
	if cores == 0 || used == 0 {
		return math.Inf(1)
	}
	enough := max(float64(s.current.tasks), cores)
	sure := s.Steps[0].Endless || s.current.tasks > p.cores || p.seemed >= patience || p.busy >= surelyWaiting*used
	if p.seemed == 0 || !sure || busy < used || p.full() {
		return enough
	}
	return max(enough, busy*cores/used)
}
