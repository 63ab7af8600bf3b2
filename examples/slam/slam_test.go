package main

import (
	"bytes"
	"slices"
	"testing"
)

func locate(t *testing.T, o options) *tour {
	t.Helper()
	o.rate = 100_000
	driven := newTour(&o)
	if err := runHere(t.Context(), &o, driven); err != nil {
		t.Fatal(err)
	}
	if len(driven.estimates) != o.scans || len(driven.grid) == 0 {
		t.Fatalf("there are %d estimates, and a map of %d cells", len(driven.estimates), len(driven.grid))
	}
	return driven
}

func TestTheFilterIsFiveTimesAsNearAsOdometry(t *testing.T) {
	t.Chdir(t.TempDir())
	for seed := range 2 {
		driven := locate(t, options{scans: 400, particles: 6, seed: seed})
		if filter, odometry := driven.miss(driven.estimates), driven.miss(driven.odometry); filter > odometry/5 {
			t.Errorf("seed %d: the filter is %.2f m off, and odometry %.2f m", seed, filter, odometry)
		}
	}
}

func TestTheMapDoesNotDependOnTheTasks(t *testing.T) {
	t.Chdir(t.TempDir())
	one, several := locate(t, options{scans: 80, particles: 8, tasks: 1}), locate(t, options{scans: 80, particles: 8, tasks: 3})
	if one.resamplings == 0 || !bytes.Equal(one.grid, several.grid) || !slices.Equal(one.estimates, several.estimates) {
		t.Errorf("with %d and %d resamplings, the results differ or prove nothing", one.resamplings, several.resamplings)
	}
}
