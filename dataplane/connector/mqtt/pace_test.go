//go:build integration

package mqtt

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/brokertest"
	"github.com/tsalps/tsalps/dataplane/connector/spool"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// BenchmarkASteadyLoadThroughTheStore sends 10,000 messages a second through a broker
// with its default limits, a spool and a checkpoint store, to a pipeline alone and to a group.
func BenchmarkASteadyLoadThroughTheStore(b *testing.B) {
	const rate, seconds = 10_000, 4
	for _, shared := range []bool{false, true} {
		b.Run(fmt.Sprint("group=", shared), func(b *testing.B) {
			broker := brokertest.NewMosquitto(b, "max_queued_messages 1000", "max_inflight_messages 20").Start()
			place, topics, resume := placeAt(broker.Address, "t"), NewTopics(), connector.Resume{Pipeline: "p", Attempt: 1}
			topics.Add("t", 1, true)
			store, err := blob.Open(b.TempDir())
			brokertest.Check(b, err)
			spools := spool.NewSet(b.TempDir())
			defer spools.Close() //nolint:errcheck // Nothing comes after it.
			copies := spool.Copies{Store: store, Acknowledged: true}
			reader, err := spools.Open(resume, "k", copies, func() (connector.Source, error) {
				if shared {
					return OpenShared(place, topics, resume, "k"), nil
				}
				return Open(place, resume, "k"), nil
			})
			brokertest.Check(b, err)
			broker.AwaitSubscriptions(1)
			sink := Create(b.Context(), place)
			defer sink.Abort()
			for b.Loop() {
				go offer(b.Context(), sink, rate, rate*seconds)
				waits := timeArrivals(b, reader, rate*seconds)
				b.ReportMetric(float64(rate*seconds-len(waits)), "lost")
				b.ReportMetric(waits[len(waits)*99/100].Seconds()*1000, "p99-ms")
			}
		})
	}
}

// offer publishes messages at a steady rate. Each starts with when it was sent.
func offer(ctx context.Context, sink connector.Sink, rate, count int) {
	for began, sent := time.Now(), 0; sent < count && sleep.For(ctx, time.Millisecond) == nil; {
		var rows []byte
		for ; sent < min(count, int(time.Since(began).Seconds()*float64(rate))); sent++ {
			value := binary.LittleEndian.AppendUint64(nil, uint64(time.Now().UnixNano()))
			rows = (&connector.Message{Value: append(value, make([]byte, 64)...)}).Append(rows)
		}
		_ = sink.Write(rows) // What is not sent counts as lost.
	}
}

// timeArrivals returns, sorted, how long each message took. It gives up on those that do not come.
func timeArrivals(b *testing.B, source connector.Source, count int) (waits []time.Duration) {
	b.Helper()
	buffer := make([]byte, 128<<10)
	for heard := time.Now(); len(waits) < count && time.Since(heard) < 3*time.Second; {
		chunk, err := source.Read(b.Context(), buffer)
		brokertest.Check(b, err)
		for message := range connector.Messages(chunk.Text) {
			heard = time.Now()
			waits = append(waits, heard.Sub(time.Unix(0, int64(binary.LittleEndian.Uint64(message.Value)))))
		}
	}
	slices.Sort(waits)
	return waits
}
