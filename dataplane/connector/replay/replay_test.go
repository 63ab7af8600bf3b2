package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file/sequence"
	"github.com/tsalps/tsalps/dataplane/connector/generate"
	"github.com/tsalps/tsalps/pipeline"
)

func saved(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func paced(tb testing.TB, source connector.Source, replay pipeline.Replay) connector.Source {
	tb.Helper()
	source, err := Open(&replay, connector.Resume{}, func(connector.Resume) (connector.Source, error) { return source, nil })
	if err != nil {
		tb.Fatal(err)
	}
	return source
}

func generator(kind string, count int64) connector.Source {
	source, _ := generate.New(&pipeline.Generator{Kind: kind, Count: count, Keys: 1000, Skew: 1}, connector.Resume{})
	return source
}

// drain hands each chunk with text to use, until source ends.
func drain(t *testing.T, source connector.Source, bufferSize func() int, use func(connector.Chunk)) {
	t.Helper()
	var last time.Time
	for {
		buffer, began := make([]byte, bufferSize()), time.Now()
		chunk, err := source.Read(t.Context(), buffer)
		if errors.Is(err, io.EOF) {
			return
		}
		if err != nil || chunk.Arrival.Before(last) || chunk.Arrival.After(time.Now()) || time.Since(began) > 50*time.Millisecond ||
			chunk.Lines != strings.Count(string(chunk.Text), "\n") || chunk.Lines > 1 && len(chunk.Text) > len(buffer) {
			t.Fatalf("after %v and a chunk of %v: %+v, %v", time.Since(began), last, chunk, err)
		}
		if last = chunk.Arrival; len(chunk.Text) > 0 {
			use(chunk)
		}
		clear(buffer)
	}
}

func usualSize() int { return 4096 }

func TestRecordsArriveAlongTheTraceHoweverTheyAreRead(t *testing.T) {
	// At a peak of 20,000 a second, each unit of load is 500 records in its row.
	const step = 100 * time.Millisecond
	trace := saved(t, "0\n1\n4\n0\n2\n0\n")
	var arrivals []time.Duration
	for row, load := range []int{0, 1, 4, 0, 2, 0} {
		for i := range load * 500 {
			arrivals = append(arrivals, time.Duration(row)*step+step*time.Duration(i)/time.Duration(load*500))
		}
	}
	var want, got strings.Builder
	drain(t, generator("text", int64(len(arrivals))), usualSize, func(chunk connector.Chunk) { want.Write(chunk.Text) })
	for seed := range uint64(10) {
		synctest.Test(t, func(t *testing.T) {
			got.Reset()
			random, slow := rand.New(rand.NewPCG(seed, 0)), seed%2 == 1
			source := paced(t, generator("text", 0), pipeline.Replay{Trace: trace, Step: step, Peak: 20_000})
			time.Sleep(time.Hour)
			start, read := time.Now(), 0
			drain(t, source, func() int { return 1 + random.IntN(1<<random.IntN(17)) }, func(chunk connector.Chunk) {
				first, last := start.Add(arrivals[read]), start.Add(arrivals[read+chunk.Lines-1])
				if !chunk.Arrival.Equal(first) || last.After(time.Now()) || chunk.FirstLine != int64(read+1) ||
					!slow && time.Since(first) > 2*tick {
					t.Fatalf("record %d, due at %v, came at %v: %+v", read, first, time.Now(), chunk)
				}
				got.Write(chunk.Text)
				if read += chunk.Lines; slow {
					time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond)
				}
				arrived, _ := slices.BinarySearch(arrivals, time.Since(start))
				if demand := source.Demand(); demand != (connector.Demand{Arrived: int64(arrived), Backlog: int64(arrived - read)}) {
					t.Fatalf("demand is %+v with %d arrived and %d read", demand, arrived, read)
				}
			})
			if elapsed := time.Since(start); got.String() != want.String() || elapsed < 6*step || !slow && elapsed > 6*step {
				t.Fatalf("seed %d: %d bytes of %d in %v", seed, got.Len(), want.Len(), elapsed)
			}
		})
	}
}

func TestEndsWithItsInput(t *testing.T) {
	path := saved(t, "a\n"+strings.Repeat("x", connector.MaxLineBytes+1)+"\nb\n")
	synctest.Test(t, func(t *testing.T) {
		input, err := sequence.Open(&pipeline.Read{URL: path}, nil, connector.Resume{})
		if err != nil {
			t.Fatal(err)
		}
		source, start := paced(t, input, pipeline.Replay{Rate: 0.5}), time.Now()
		sizes := map[string]int{}
		drain(t, source, usualSize, func(chunk connector.Chunk) {
			sizes[fmt.Sprint(chunk.Arrival.Sub(start), " ", chunk.Unreadable != "")] += len(chunk.Text)
		})
		want := map[string]int{"0s false": 2, "2s true": connector.MaxLineBytes + 2, "4s false": 2}
		if fmt.Sprint(sizes) != fmt.Sprint(want) || time.Since(start) > 4*time.Second+connector.Heartbeat {
			t.Fatalf("got %v in %v", sizes, time.Since(start))
		}
		time.Sleep(time.Hour)
		if demand := source.Demand(); demand != (connector.Demand{Arrived: 3}) || source.Close() != nil {
			t.Fatalf("demand at the end is %+v", demand)
		}
	})
}

func TestLoopedCommentsAreDatedByTheSchedule(t *testing.T) {
	trace := saved(t, "3\n0\n4\n")
	synctest.Test(t, func(t *testing.T) {
		source := paced(t, generator("reddit", 2), pipeline.Replay{Trace: trace, Step: time.Second, Loop: true})
		var bodies []string
		drain(t, source, usualSize, func(chunk connector.Chunk) {
			body, dated := strings.CutSuffix(string(chunk.Text), fmt.Sprintf(":%d}\n", chunk.Arrival.Unix()))
			if bodies = append(bodies, body); !dated || body != bodies[(len(bodies)-1)%2] {
				t.Fatalf("comment %d at %d is %s", len(bodies), chunk.Arrival.Unix(), chunk.Text)
			}
		})
		if len(bodies) != 7 {
			t.Fatalf("got %d comments", len(bodies))
		}
	})
}

func TestCancellationEndsAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, start := paced(t, generator("text", 0), pipeline.Replay{Rate: 1e-3}), time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), 1234*time.Millisecond)
		defer cancel()
		var err error
		for err == nil {
			_, err = source.Read(ctx, make([]byte, 4096))
		}
		if !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != 1234*time.Millisecond {
			t.Fatalf("got %v after %v", err, time.Since(start))
		}
	})
}

func TestUselessTracesAreRefused(t *testing.T) {
	for want, replay := range map[string]pipeline.Replay{
		"every value is 0": {Trace: saved(t, "0\n0\n"), Step: time.Second, Peak: 10},
		"over a century":   {Trace: saved(t, "1\n1\n"), Step: forever},
		"no such file":     {Trace: filepath.Join(t.TempDir(), "missing.csv"), Step: time.Second},
	} {
		if _, err := Open(&replay, connector.Resume{}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// BenchmarkLateness reports how long the first record of a chunk waits for a reader that keeps up.
func BenchmarkLateness(b *testing.B) {
	source, buffer := paced(b, generator("text", 0), pipeline.Replay{Rate: 2e6}), make([]byte, 256<<10)
	var waits []time.Duration
	for b.Loop() {
		chunk, _ := source.Read(b.Context(), buffer)
		waits = append(waits, time.Since(chunk.Arrival))
	}
	slices.Sort(waits)
	b.ReportMetric(waits[len(waits)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(waits[len(waits)*99/100].Seconds()*1000, "p99-ms")
}
