package tuning

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/experiments/simulator"
	"github.com/tsalps/tsalps/pipeline/trace"
)

// The standard deviations of the logarithms of what repeats of one trial measure.
const paceNoise, latencyNoise, recoveryNoise, memoryNoise = 0.05, 0.2, 0.1, 0.03

// play runs the configuration at its rate for so long, with nothing to change it.
func (f *deployment) play(length time.Duration, failures ...time.Duration) simulator.Result {
	return simulator.Trial{
		World: f.firstWorld(), Load: trace.Series{Step: length, Values: []float64{f.rate}}, Failures: failures,
		First: f.Plan(f.spec).Stages, Period: 2 * length,
	}.Run()
}

// window is how long a trial runs before its failure.
func (f *deployment) window() time.Duration { return max(trial.DefaultWindow, 2*f.interval()) }

func (f *deployment) latency() time.Duration { return f.play(f.window()).P99 }

// recovery waits for as long as its patience.
func (f *deployment) recovery(patience time.Duration) (took time.Duration, recovered bool) {
	took = f.play(f.window()+f.interval()+patience, f.window()-f.interval()/2).Recoveries[0].Took
	return min(took, patience), took < patience
}

// mayMeet reports false where it takes no simulation to see that a goal is missed.
func (f *deployment) mayMeet() bool {
	flow, busiest := f.rate, 0.0
	for i, tasks := range f.Tasks {
		busiest, flow = max(busiest, flow*f.cost(i)/float64(tasks)), flow*f.stages[i].FanOut
	}
	// All that arrives from the last checkpoint until the goal has to be read between the restore and the goal.
	goal := f.spec.Goals.Recovery.Seconds()
	return busiest*(goal+f.interval().Seconds()) < goal-f.start().Seconds()-f.rowRestore()*f.state.rows(f.rate) &&
		f.delay() <= f.spec.Goals.Latency.Seconds()
}

// meets reports whether the configuration truly meets both goals.
func (f *deployment) meets() bool {
	_, recovered := f.recovery(f.spec.Goals.Recovery)
	return recovered && f.latency() <= f.spec.Goals.Latency
}

// try returns what a trial measures.
func (f *deployment) try(random *rand.Rand) trial.Outcome {
	noise := func(deviation float64) float64 { return math.Exp(deviation * random.NormFloat64()) }
	engine := simulator.NewEngine(f.world(), f.Plan(f.spec), time.Time{})
	engine.Store(math.MaxInt64 / 2)
	engine.Advance(f.window().Seconds(), 0)
	pressed := engine.Observe()
	read, pace := float64(pressed.Records.Read), noise(paceNoise)
	o := trial.Outcome{
		Rate: f.rate, Throughput: pace * read / pressed.Interval.Seconds(),
		Latency: seconds(f.latency().Seconds() * noise(latencyNoise)),
		Cores:   f.cores(), Memory: int64(f.memory() * noise(memoryNoise)), State: int64(f.bytes * noise(memoryNoise)),
	}
	for _, stage := range pressed.Stages {
		var busiest time.Duration
		for _, task := range stage.Tasks {
			busiest = max(busiest, task.Busy)
		}
		o.Work = append(o.Work, busiest.Seconds()/read/pace*noise(paceNoise/2))
	}
	if o.Recovery, o.Recovered = f.recovery(2 * f.spec.Goals.Recovery); o.Recovered {
		o.Recovery = seconds(o.Recovery.Seconds() * noise(recoveryNoise))
	}
	o.Took = f.restart.Startup + trial.DefaultWindow/4 + f.window() + o.Recovery
	return o
}
