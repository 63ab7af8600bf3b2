package main

import (
	"crypto/sha256"
	"fmt"
	"io"
	"math"
	"slices"
	"time"
)

// tour is one drive: what the robot sent, where it was, and what the filter made of it.
type tour struct {
	scans                      []Scan
	truth, odometry, estimates []Pose
	grid                       Grid
	resamplings                int
	latencies                  []time.Duration
}

func newTour(o *options) *tour {
	t, reckoned := &tour{}, start()
	for scan, truth := range drive(o.scans, uint64(o.seed)) {
		reckoned = reckoned.then(scan.odometry())
		t.scans, t.truth, t.odometry = append(t.scans, scan), append(t.truth, truth), append(t.odometry, reckoned)
	}
	return t
}

func (t *tour) note(estimate Estimate) {
	if estimate.Map != nil {
		t.grid = estimate.Map
		return
	}
	if t.estimates = append(t.estimates, Pose{estimate.X, estimate.Y, estimate.Heading}); estimate.Resampled {
		t.resamplings++
	}
}

// miss returns the root of the mean squared distance of a way from the true one.
func (t *tour) miss(way []Pose) float64 {
	sum := 0.0
	for i, pose := range way {
		sum += math.Pow(pose.distance(t.truth[i]), 2)
	}
	return math.Sqrt(sum / float64(len(way)))
}

func (t *tour) report(w io.Writer) {
	fmt.Fprintf(w, "position error    %.3f m, and %.3f m by odometry alone\n", t.miss(t.estimates), t.miss(t.odometry))
	if sorted := slices.Sorted(slices.Values(t.latencies)); len(sorted) > 0 {
		at := func(percent int) float64 { return 1e3 * sorted[len(sorted)*percent/100].Seconds() }
		fmt.Fprintf(w, "latency per scan  %.1f ms at the median, %.1f ms at the 99th percentile\n", at(50), at(99))
	}
	fmt.Fprintf(w, "resamplings       %d\nmap checksum      %.8x\n", t.resamplings, sha256.Sum256(t.grid))
}
