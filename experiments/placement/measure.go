package placement

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// failuresTried is how many racks are made to fail, one at a time, in each draw of a scenario.
const failuresTried = 3

// Result is how one method did in one scenario, as the mean over seeds. Times are in seconds.
type Result struct {
	Scenario Scenario
	Method   Method
	// Tasks and Used are the numbers of tasks, and of workers that have any.
	Tasks, Used float64
	// Latency is the mean from source to sink, and Tail the 99th percentile.
	Latency, Tail float64
	// Throughput is the most that it can carry, as a multiple of the load that it is given.
	Throughput float64
	// Exposure is the part of the racks whose loss hits the job.
	Exposure float64
	// Restart and Cascade run from the loss of such a rack until the job has caught up, under this
	// engine's recovery and under that which Ares assumes. They are infinite if it never does.
	Restart, Cascade float64
	Placing          float64
}

// Measure runs every method on the same draws of a scenario, one for each seed.
func Measure(ctx context.Context, scenario Scenario, seeds int) ([]Result, error) {
	var results []Result
	for _, method := range Methods() {
		result := Result{Scenario: scenario, Method: method}
		for seed := range seeds {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if err := result.add(rand.New(rand.NewPCG(uint64(seed), 0)), 1/float64(seeds)); err != nil {
				return nil, fmt.Errorf("%s on %d workers, less one rack: %w", scenario.Shape, scenario.Workers, err)
			}
		}
		results = append(results, result)
	}
	return results, nil
}

// add counts one draw with some weight.
func (r *Result) add(random *rand.Rand, weight float64) error {
	w := newWorld(r.Scenario, random)
	racks := random.Perm(w.racks)
	start := time.Now()
	l, err := r.Method.place(w, nil)
	if err != nil {
		return err
	}
	r.Placing += weight * time.Since(start).Seconds()

	latencies := w.latencies(l, random)
	for _, latency := range latencies {
		r.Latency += weight * latency / float64(len(latencies))
	}
	r.Tail += weight * latencies[len(latencies)*99/100]
	r.Throughput += weight / w.loads(l).highest()

	used := slices.Sorted(slices.Values(slices.Concat(l...)))
	r.Tasks += weight * float64(len(used))
	used = slices.Compact(used)
	r.Used += weight * float64(len(used))
	racks = slices.DeleteFunc(racks, func(rack int) bool {
		return !slices.ContainsFunc(used, func(m int) bool { return w.machines[m].rack == rack })
	})
	r.Exposure += weight * float64(len(racks)) / float64(w.racks)

	racks = racks[:min(len(racks), failuresTried)]
	for _, rack := range racks {
		left := w.without(rack)
		after, err := r.Method.place(left, l)
		if err != nil {
			return err
		}
		r.Restart += weight * left.restart(after) / float64(len(racks))
		r.Cascade += weight * left.cascade(l, after) / float64(len(racks))
	}
	return nil
}
