package replay

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file/sequence"
	"github.com/tsalps/tsalps/pipeline"
)

func TestTheScheduleRunsThroughARecoveryButNotAPause(t *testing.T) {
	var text strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&text, "%04d\n", i)
	}
	path := saved(t, text.String())
	open := func(t *testing.T, rate float64, state []byte) connector.Source {
		t.Helper()
		resume := connector.Resume{State: state}
		source, err := Open(&pipeline.Replay{Rate: rate}, resume, func(inner connector.Resume) (connector.Source, error) {
			return sequence.Open(&pipeline.Read{URL: path}, nil, inner)
		})
		if err != nil {
			t.Fatal(err)
		}
		return source
	}
	for _, c := range []struct {
		gap, end time.Duration
		rate     float64
		backlog  int64
	}{
		{gap: 2 * time.Second, rate: 1000, backlog: 2000, end: 5 * time.Second},
		{gap: time.Hour, rate: 1000, end: time.Hour + 5*time.Second},
		{gap: 2 * time.Second, rate: 4000, end: 4 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			source, began := open(t, 1000, nil), time.Now()
			var got []byte
			for time.Since(began) < time.Second {
				chunk, _ := source.Read(t.Context(), make([]byte, 4096))
				got = append(got, chunk.Text...)
			}
			state, err := source.Position()
			if err != nil || source.Close() != nil {
				t.Fatal(err)
			}
			time.Sleep(c.gap)
			source = open(t, c.rate, state)
			if demand := source.Demand(); demand.Arrived != 0 || demand.Backlog < c.backlog || demand.Backlog > c.backlog+2 {
				t.Errorf("%+v: %+v", c, demand)
			}
			drain(t, source, func() int { return 999 }, func(chunk connector.Chunk) {
				if chunk.FirstLine != int64(len(got)/len("0000\n")+1) {
					t.Fatalf("line %d after %d bytes", chunk.FirstLine, len(got))
				}
				got = append(got, chunk.Text...)
			})
			if string(got) != text.String() || (time.Since(began)-c.end).Abs() > 5*time.Millisecond {
				t.Errorf("%+v: %d bytes in %v", c, len(got), time.Since(began))
			}
		})
	}
}
