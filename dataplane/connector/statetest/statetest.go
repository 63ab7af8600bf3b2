// Package statetest fuzzes what connectors keep in a checkpoint.
package statetest

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Fuzz has goOn resume from variants of a state. They are spelled as JSON, in which a fuzzer finds far more than in gob.
//
// stored is a state with the fields that releases have stored. State must still have each of them, since gob would
// drop one that was renamed without a word. live are more seeds, as the connector has encoded them.
func Fuzz[State any](f *testing.F, format, stored string, goOn func(*testing.T, connector.Resume), live ...[]byte) {
	f.Helper()
	strict := json.NewDecoder(strings.NewReader(stored))
	strict.DisallowUnknownFields()
	check(f, strict.Decode(new(State)))
	addWithExtremes(f, []byte(stored))
	for _, encoded := range live {
		var state State
		check(f, connector.Resume{State: encoded}.Decode(format, &state))
		spelled, err := json.Marshal(state)
		check(f, err)
		addWithExtremes(f, spelled)
	}
	f.Fuzz(func(t *testing.T, spelled []byte) {
		var state State
		if json.Unmarshal(spelled, &state) != nil {
			return
		}
		encoded, err := connector.EncodeState(format, state)
		check(t, err)
		goOn(t, connector.Resume{Pipeline: "p", Attempt: 2, State: encoded})
	})
}

// addWithExtremes adds a seed, and one for each end of each of its numbers' range, which a fuzzer of text would seldom spell.
func addWithExtremes(f *testing.F, spelled []byte) {
	f.Helper()
	f.Add(spelled)
	for _, at := range regexp.MustCompile(`": ?(\d+)`).FindAllSubmatchIndex(spelled, -1) {
		for _, extreme := range []int64{-1, math.MaxInt32, math.MaxInt64} {
			f.Add(slices.Concat(spelled[:at[2]], strconv.AppendInt(nil, extreme, 10), spelled[at[3]:]))
		}
	}
}

// Opener opens a source at a position.
type Opener func(connector.Resume) (connector.Source, error)

// GoOn holds that a position is refused, or else leads to reads and to another position that opens.
func (open Opener) GoOn(t *testing.T, resume connector.Resume) {
	t.Helper()
	if resume.State = open.Advance(t, resume); resume.State != nil {
		resume.Attempt++
		source, err := open(resume)
		check(t, err)
		check(t, source.Close())
	}
}

// Advance returns the position after a few short reads, or nil if the source refuses to make them.
func (open Opener) Advance(tb testing.TB, resume connector.Resume) []byte {
	tb.Helper()
	const reads, bufferBytes = 3, 64
	source, err := open(resume)
	if err != nil {
		return nil
	}
	defer func() { check(tb, source.Close()) }()
	for range reads {
		if _, err := source.Read(tb.Context(), make([]byte, bufferBytes, bufferBytes+record.Padding)); err != nil {
			return nil
		}
		source.Demand()
	}
	position, err := source.Position()
	check(tb, err)
	source.Release(position)
	return position
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
