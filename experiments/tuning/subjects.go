package tuning

import (
	_ "embed"
	"time"

	"github.com/tsalps/tsalps/experiments/simulator"
	"github.com/tsalps/tsalps/pipeline"
)

//go:embed subjects.yaml
var subjectsFile []byte

// subject is a simulated pipeline on one kind of engine.
type subject struct {
	spec *pipeline.Spec
	// peak is the most records a second that it is given.
	peak float64
	// stages has what records cost under the best settings. The second keeps the state.
	stages []simulator.Stage
	state  state
	// restart is zero on our engine.
	restart pipeline.Restart
}

// state is the rows that a pipeline keeps.
type state struct {
	// There are keys rows, and as many more as span seconds have records.
	keys, span float64
	// changes is the rows that one record changes.
	changes float64
	// closes says that all rows fall due together, as those of a window. Otherwise those that have changed do, each second.
	closes bool
}

const stateful = 1

// The engine that restarts is that of `experiment scaling`, and its goals leave room for one.
const (
	restartPause, restartStartup    = 30 * time.Second, 90 * time.Second
	restartLatency, restartRecovery = "1m", "3m"
)

func subjects(restarts bool) ([]*subject, error) {
	variables, restart := map[string]string{}, pipeline.Restart{}
	if restarts {
		variables = map[string]string{"LATENCY": restartLatency, "RECOVERY": restartRecovery}
		restart = pipeline.Restart{Startup: restartStartup, Pause: restartPause}
	}
	specs, err := pipeline.Parse("subjects.yaml", subjectsFile, func(name string) (string, bool) {
		value, set := variables[name]
		return value, set
	})
	if err != nil {
		return nil, err
	}
	return []*subject{
		{specs[0], 4e6, []simulator.Stage{{Cost: 4e-6, FanOut: 1}, {Cost: 3e-6}}, state{span: 6, changes: 0.3, closes: true}, restart},
		{specs[1], 7e5, []simulator.Stage{{Cost: 40e-6, FanOut: 1}, {Cost: 1e-6}}, state{keys: 1e7, changes: 0.8}, restart},
		{specs[2], 6e5, []simulator.Stage{
			{Cost: 10e-6, FanOut: 1}, {Cost: 30e-6, FanOut: 0.2, Keys: simulator.Keys{Hot: []float64{0.01}}}, {Cost: 20e-6},
		}, state{span: 18, changes: 0.9}, restart},
	}, nil
}

func (s *subject) engine() string {
	if s.restart == (pipeline.Restart{}) {
		return "live"
	}
	return "restart"
}

// recorded returns the subject as a trial beside it has it: with no more rows than a recording has records.
func (s *subject) recorded() *subject {
	const recordedRows = 32 << 20 / 100
	copied := *s
	copied.state.keys, copied.state.span = min(s.state.rows(s.peak), recordedRows), 0
	return &copied
}

func (s state) rows(rate float64) float64 { return s.keys + s.span*rate }
