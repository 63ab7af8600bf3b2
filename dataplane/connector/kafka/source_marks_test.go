package kafka

import (
	"maps"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/brokertest"
)

func TestAReaderStopsExactlyAtTheMarksOfAnother(t *testing.T) {
	t.Parallel()
	broker := brokertest.StartKafka(t, kfake.SeedTopics(1, "t"))
	broker.Produce(brokertest.Records("t", 0, numbers(0, 7)...)...)
	broker.Begin("x", brokertest.Records("t", 0, numbers(7, 9)...)...)(true)
	older := open(t, broker, "format: lines", nil)
	older.expect(numbers(0, 9)...)
	older.ReadUntil(connector.Marks{})
	broker.Produce(brokertest.Records("t", 0, numbers(9, 20)...)...)
	younger := open(t, broker, "format: lines", nil)
	younger.ReadUntil(older.Marks())
	younger.until("they have met", func() bool { return maps.Equal(older.Marks(), younger.Marks()) })
	for _, r := range []*reader{older, younger} {
		r.step()
	}
	if len(younger.values) != 9 || !maps.Equal(older.Marks(), younger.Marks()) {
		t.Fatal(younger.values, older.Marks(), younger.Marks())
	}
	younger.ReadUntil(nil)
	younger.expect(numbers(0, 20)...)
}
