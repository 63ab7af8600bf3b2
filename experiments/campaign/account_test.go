package campaign

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"
)

// audit feeds an output, lets tamper change the rows that a sound cluster would write, and returns the checker's verdict.
func audit(t *testing.T, index int, tamper func([]row) []row) error {
	t.Helper()
	const readings = 2*perWindow + 1
	checked, sound := (&site{jobs: newJobs()}).outputs()[index], (&site{jobs: newJobs()}).outputs()[index]
	var rows []row
	for n := range readings {
		checked.expect(readingAt(n))
		rows = append(rows, sound.twin(readingAt(n))...)
	}
	for _, r := range tamper(rows) {
		text, _ := json.Marshal(r)
		if err := checked.hear(text); err != nil {
			return err
		}
	}
	_, lack := checked.arrears(readings)
	return lack
}

func TestTheCheckerHoldsEachOutputToItsPromise(t *testing.T) {
	for index, o := range (&site{jobs: newJobs()}).outputs() {
		where := func(holds bool, err error) error {
			if holds {
				return err
			}
			return nil
		}
		for name, c := range map[string]struct {
			tamper func([]row) []row
			want   error
		}{
			"sound":    {func(rows []row) []row { return rows }, nil},
			"lost":     {func(rows []row) []row { return rows[:len(rows)-1] }, errMissing},
			"doubled":  {func(rows []row) []row { return append(rows, rows[0]) }, where(o.promise != atLeastOnce, errDoubled)},
			"wrong":    {func(rows []row) []row { rows[3].Total++; return rows }, errWrong},
			"invented": {func(rows []row) []row { return append(rows, row{Key: "k0", N: -1}) }, errWrong},
			"reversed": {func(rows []row) []row { slices.Reverse(rows); return rows }, where(o.promise == inOrder, errDisorder)},
		} {
			if err := audit(t, index, c.tamper); !errors.Is(err, c.want) {
				t.Errorf("%s, %s: got %v, want %v", o.name, name, err, c.want)
			}
		}
	}
}

func TestTotalsThatLackAReadingNeverCatchUp(t *testing.T) {
	index := slices.IndexFunc((&site{jobs: newJobs()}).outputs(), func(o output) bool { return o.promise == runningTotals })
	err := audit(t, index, func([]row) (rows []row) {
		forgetful := totals()
		for n := 1; n <= 2*perWindow; n++ {
			rows = append(rows, forgetful(readingAt(n))...)
		}
		return rows
	})
	if !errors.Is(err, errMissing) {
		t.Errorf("got %v", err)
	}
}
