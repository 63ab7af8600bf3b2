package search

import "math"

// feature is a property of a configuration at a rate. The models go by these and not by the settings themselves,
// so that a trial tells about all configurations that are like it: a limit on memory matters as far as state exceeds it.
type feature int

const (
	// size is the logarithm of the tasks: a stage's own in the model of its work, and otherwise all.
	size feature = iota
	// load is the logarithm of the rate, over that of the level.
	load
	// batching runs from -1 for batches of 16 to 0 for the largest, and messages from 1 to nearly 0.
	batching
	messages
	// spilled is the share of the state that is on disk, and spills is 1 as soon as that is a fifth.
	spilled
	spills
	// interval is the logarithm of the seconds between checkpoints, and cuts is how many there are in a second.
	interval
	cuts
	// remote is the share of a task's peers that are on other workers, and crowd the logarithm of the tasks on one.
	remote
	crowd
	// burden is about the logarithm of the state for each task that keeps any, once that is some tens of megabytes.
	burden
	// pressure is the logarithm of the rate for each task that keeps state, over the rate of the level.
	pressure
	// inEarnest is 1 for the real pipeline, and 0 for a trial.
	inEarnest
	// queueing is -log(1-u), where u is the share of its throughput that the rate takes.
	queueing
	featureCount
)

type features [featureCount]float64

// The priors are all of logarithms. Their slopes give the direction that an effect is known to have, and trials give its size.

// workPrior is for the seconds that a record takes in a stage, as if all its tasks were as busy as the busiest.
// That this hardly depends on their number is the model of ALPS.
func workPrior(keyed bool) prior {
	p := prior{base: math.Log(1e-4), doubt: 5, bumps: 0.06, noise: 0.04, effects: []effect{
		{size, 0.05, 0.12, 1.5}, {load, 0, 0.08, 3}, {messages, 0.2, 0.3, 0.8},
		{cuts, 0.02, 0.05, 3}, {remote, 0.05, 0.15, 1.5}, {crowd, 0, 0.05, 2},
	}}
	if keyed {
		p.effects = append(p.effects, effect{spilled, 0.1, 0.4, 1}, effect{spills, 0.03, 0.15, 1.5})
	}
	return p
}

// slackPrior is for the throughput, over that of the slowest stage. It falls where the tasks share something.
func slackPrior() prior {
	return prior{doubt: 0.2, bumps: 0.03, noise: 0.02, effects: []effect{
		{size, 0, 0.05, 1}, {messages, 0, 0.05, 1}, {spilled, 0, 0.05, 1}, {cuts, 0, 0.03, 3}, {crowd, 0, 0.05, 1},
	}}
}

// latencyPrior is for the latency, over the goal.
func latencyPrior() prior {
	return prior{base: -1.8, doubt: 1, bumps: 0.35, noise: 0.12, effects: []effect{
		{queueing, 0.2, 0.25, 3}, {batching, 0.2, 0.7, 0.8}, {spilled, 1.2, 1, 0.7},
		{burden, 0.3, 0.3, 3}, {pressure, 0.1, 0.3, 2}, {inEarnest, 0.2, 0.4, 2}, {interval, 0, 0.15, 6}, {remote, 0.05, 0.1, 6},
	}}
}

// recoveryPrior is for the time to recover, over what Chiron's formula gives.
func recoveryPrior() prior {
	return prior{doubt: 0.3, bumps: 0.1, noise: 0.08, effects: []effect{
		{load, 0, 0.2, 2}, {size, 0, 0.1, 2}, {spilled, 0.05, 0.25, 1}, {interval, 0, 0.1, 2}, {remote, 0, 0.15, 1.5},
		{queueing, 0, 0.1, 2}, {burden, 0.05, 0.2, 2},
	}}
}

// statePrior is for the bytes of state. Those of windows grow with the load, and those of totals do not.
func statePrior() prior {
	return prior{base: math.Log(1 << 10), doubt: 20, bumps: 0.05, noise: 0.04, effects: []effect{{load, 0.5, 0.5, 1.5}}}
}

// memoryPrior is for the memory, over that of the workers' processes and of the state that they hold.
func memoryPrior() prior {
	return prior{doubt: 0.1, bumps: 0.04, noise: 0.03, effects: []effect{
		{size, 0, 0.06, 2}, {load, 0, 0.05, 2}, {batching, 0.03, 0.12, 1}, {spilled, 0, 0.15, 1}, {spills, 0, 0.1, 1.5},
		{interval, 0, 0.03, 3}, {remote, 0, 0.1, 1.5},
	}}
}
