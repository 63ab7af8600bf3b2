package scaler

import "github.com/tsalps/tsalps/pipeline"

// inference stands in for the demand of an endless source that tells none, where a change is too dear to try sizes out.
// While nothing holds the source back, what it reads is what arrives. Otherwise the last such rate is taken to go on,
// and a source that is held back for longer than that explains must have more.
type inference struct {
	rate, waiting float64
	// free counts the readings in a row in which it was not held back, and unexplained those in which it should not have been.
	free, unexplained int
	// guessed says that rate is no measurement.
	guessed bool
	// changedAt is that of the last restart that has been allowed for.
	changedAt float64
}

// observe takes the source's tasks, and returns the records that they read.
func (m *inference) observe(tasks []pipeline.TaskObservation, seconds float64, e *engine) (read float64) {
	held := e.changing
	for _, task := range tasks {
		read += max(float64(task.Records), 0)
		held = held || (task.Busy+task.Blocked).Seconds() >= saturatedShare*seconds || task.Blocked.Seconds() >= blockedShare*seconds
	}
	if m.free++; held {
		m.free = 0
	}
	if m.sure() {
		*m = inference{rate: read / seconds, free: m.free, changedAt: m.changedAt}
		return read
	}
	if m.rate == 0 {
		m.rate = read / seconds
	}
	// The engine may not have reported all of a restart, and cold tasks drain it slowly.
	if m.changedAt != e.changedAt {
		m.waiting, m.changedAt = max(m.waiting, m.rate*e.pause)+m.rate*e.pause/2, e.changedAt
	}
	m.waiting = max(m.waiting+m.rate*seconds-read, 0)
	if m.unexplained++; m.waiting > 0 || !held || e.changing {
		m.unexplained = 0
	}
	if m.unexplained == 2 {
		m.rate, m.guessed = blindGrowth*read/seconds, true
		m.waiting, m.unexplained = 2*(m.rate*seconds-read), 0
	}
	return read
}

// sure reports whether the last reading was one of arrivals. The first after a backlog still holds the end of that.
func (m *inference) sure() bool { return m.free >= 2 }
