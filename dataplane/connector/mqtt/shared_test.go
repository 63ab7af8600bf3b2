//go:build integration

package mqtt

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/brokertest"
)

// hear reads up to the message "end", and says of each message whom it is for.
func hear(t *testing.T, source connector.Source) (heard []string) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; {
		chunk, err := source.Read(t.Context(), make([]byte, 1<<16))
		if err != nil || time.Now().After(deadline) {
			t.Fatal(err, len(heard), connector.TroubleOf(source))
		}
		for message := range connector.Messages(chunk.Text) {
			if string(message.Value) == "end" {
				return heard
			}
			heard = append(heard, strings.TrimSpace(fmt.Sprintf("%s %s %s", message.Address, message.Value, message.Key)))
		}
	}
}

//nolint:misspell // That is how the broker spells its name.
func expectHeard(t *testing.T, broker *brokertest.Mosquitto, source connector.Source, want ...string) {
	t.Helper()
	broker.Publish("end", []string{"end"})
	if got := hear(t, source); !slices.Equal(got, want) {
		t.Fatalf("heard %q, want %q", got, want)
	}
}

func TestOverlappingFiltersBringAMessageOnceAndRetainedOnesOnlyToJoiners(t *testing.T) {
	t.Parallel()
	broker, topics := brokertest.NewMosquitto(t, "persistence true").Start(), NewTopics()
	broker.Publish("a/b/c", []string{"kept"}, "-r")
	for member, filter := range []string{"end", "a/b/c", "a/+/c", "a/b/+", "a/#"} {
		topics.Add(filter, uint64(member), true)
	}
	// A source of a pipeline with checkpoints would wait for one, if the broker were back before it had seen it down.
	source := OpenShared(placeAt(broker.Address, "unused"), topics, connector.Resume{}, "k")
	defer source.Close() //nolint:errcheck // It was only read.
	topics.AwaitGranted(t.Context())
	broker.Publish("a/b/c", []string{"twice", "twice"})
	broker.Publish("a/x", []string{"later"}, "-r")
	broker.Publish("unused", []string{"unwanted"})
	expectHeard(t, broker, source, "a/b/c kept", "a/b/c twice", "a/b/c twice", "a/x later")

	topics.Add("a/b/c", 7, true)
	topics.AwaitGranted(t.Context())
	expectHeard(t, broker, source, "a/b/c kept 7")
	topics.Add("+/x", 8, true)
	broker.AwaitSubscriptions(7)
	expectHeard(t, broker, source, "a/x later 8")

	broker.Stop()
	topics.Remove("a/#")
	broker.Start().AwaitSubscriptions(12)
	hear(t, source) // The last messages were never acknowledged.
	topics.Add("z", 9, true)
	broker.AwaitSubscriptions(13)
	broker.Publish("a/b/c", []string{"restarted"})
	broker.Publish("end", []string{"end"})
	for heard := []string(nil); !slices.Contains(heard, "a/b/c restarted"); {
		heard = hear(t, source) // More than one end may come again.
	}
	broker.Publish("a/y", []string{"unwanted"})
	broker.Publish("a/b/c", []string{"again"})
	expectHeard(t, broker, source, "a/b/c again")
}

func TestAGroupHearsAllItsFiltersThoughTheBrokerQueuesLittle(t *testing.T) {
	t.Parallel()
	const filters = 5000
	broker, topics := brokertest.NewMosquitto(t, "max_queued_messages 1000", "max_inflight_messages 20").Start(), NewTopics()
	topics.Add("end", filters, true)
	var rows []byte
	for member := range uint64(filters) {
		topics.Add(fmt.Sprint("d/", member), member, true)
		rows = (&connector.Message{Address: fmt.Append(nil, "d/", member), Value: []byte("v")}).Append(rows)
	}
	place := placeAt(broker.Address, "unused")
	source := OpenShared(place, topics, connector.Resume{}, "k")
	defer source.Close() //nolint:errcheck // It was only read.
	for round := 1; round <= 2; round++ {
		broker.AwaitSubscriptions(round * (filters + 1))
		// Nothing is read or acknowledged meanwhile.
		sink := Create(t.Context(), place)
		brokertest.Check(t, sink.Write(rows))
		brokertest.Check(t, flush(sink))
		brokertest.Check(t, sink.Close())
		broker.Publish("end", []string{"end"})
		if heard := hear(t, source); len(heard) != filters {
			t.Fatal(len(heard))
		}
		if round == 1 {
			broker.Stop()
			broker.Start()
		}
	}
}

// BenchmarkSubscribing takes a new session to 100,000 filters.
func BenchmarkSubscribing(b *testing.B) {
	const filters = 100_000
	for b.Loop() {
		broker, topics := brokertest.NewMosquitto(b).Start(), NewTopics()
		for member := range uint64(filters) {
			topics.Add(fmt.Sprint("devices/d", member, "/level"), member, true)
		}
		source := OpenShared(placeAt(broker.Address, "unused"), topics, connector.Resume{Pipeline: "p"}, "k")
		broker.AwaitSubscriptions(filters)
		brokertest.Check(b, source.Close())
	}
}
