package tsalps_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/tsalps/tsalps"
	"github.com/tsalps/tsalps/experiments/sweep"
)

// plainKeys and plainLineBytes are those of the plain input of "tsalps experiment sweep".
const plainKeys, plainLineBytes = 1000, 100

type keyValue struct {
	K string
	V int64
}

// BenchmarkPlainJob times the sweep's plain job from New until Run returns: on its file, and fed as many structs.
func BenchmarkPlainJob(b *testing.B) {
	for _, size := range []int{64e3, 64e6, 640e6} {
		b.Run(fmt.Sprint(size/1000, "kB/file"), func(b *testing.B) {
			path, err := sweep.CreatePlain(filepath.Join(b.TempDir(), "input"), size)
			if err != nil {
				b.Fatal(err)
			}
			read := tsalps.Read{URL: path, Fields: tsalps.Fields{tsalps.As("k", "string"), tsalps.As("v", "int")}}
			timePlainJob(b, func(p *tsalps.Pipeline) tsalps.Stream { return p.Read(read) })
		})
		for _, capacity := range []int{1024, 0} {
			b.Run(fmt.Sprint(size/1000, "kB/channel-of-", capacity), func(b *testing.B) {
				timePlainJob(b, func(p *tsalps.Pipeline) tsalps.Stream {
					return tsalps.Feed(p, keyValues(size/plainLineBytes, capacity), tsalps.Read{})
				})
			})
		}
	}
}

func timePlainJob(b *testing.B, source func(*tsalps.Pipeline) tsalps.Stream) {
	b.Helper()
	compute := tsalps.Fields{tsalps.As("records", "count()"), tsalps.As("total", "sum(v)")}
	for b.Loop() {
		p, counted := tsalps.New("plain"), int64(0)
		totals := source(p).Aggregate(tsalps.Aggregate{By: []string{"k"}, Compute: compute})
		tsalps.Take(totals, func(row struct{ Records, Total int64 }) error {
			counted += row.Records
			return nil
		})
		if counts, err := p.Run(b.Context(), tsalps.Options{}); err != nil || counted != counts.Read {
			b.Fatalf("the rows count %d records of %d: %v", counted, counts.Read, err)
		}
	}
}

func keyValues(count, capacity int) <-chan keyValue {
	values, keys := make(chan keyValue, capacity), make([]string, plainKeys)
	for i := range keys {
		keys[i] = fmt.Sprint("key-", i)
	}
	go func() {
		defer close(values)
		for i := range count {
			values <- keyValue{keys[i%plainKeys], int64(i % plainKeys)}
		}
	}()
	return values
}
