//go:build integration

package mqtt_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/brokertest"
	"github.com/tsalps/tsalps/dataplane/connector/mqtt"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

func TestOverhearingTakesNothingFromTheRealSubscriber(t *testing.T) {
	t.Parallel()
	broker := brokertest.NewMosquitto(t).Start()
	place := &pipeline.MQTT{
		Broker: pipeline.Broker{Hosts: []string{broker.Address}}, ClientID: "real", QoS: 1, Filter: "$share/team/in/+",
	}
	subscriber := mqtt.Open(place, connector.Resume{}, "")
	defer subscriber.Close() //nolint:errcheck // It was only read.
	broker.AwaitSubscriptions(1)
	// A retained message comes to the bystander once it has subscribed.
	broker.Publish("in/first", []string{"retained"}, "-r")
	bystander := mqtt.Overhear(place)
	defer bystander.Close() //nolint:errcheck // It was only read.
	hear := func(source connector.Source, count int) (values []string) {
		buffer := make([]byte, 4096, 4096+record.Padding)
		brokertest.Await(t, "the messages have come", func() bool {
			chunk, err := source.Read(t.Context(), buffer)
			brokertest.Check(t, err)
			for message := range connector.Messages(chunk.Text) {
				values = append(values, string(message.Value))
			}
			return len(values) >= count
		})
		return values
	}
	hear(subscriber, 1)
	hear(bystander, 1)

	var sent []string
	for i := range 10 {
		sent = append(sent, fmt.Sprint(i))
	}
	broker.Publish("in/next", sent)
	for name, source := range map[string]connector.Source{"subscriber": subscriber, "bystander": bystander} {
		if heard := hear(source, len(sent)); !slices.Equal(heard, sent) {
			t.Errorf("the %s heard %q", name, heard)
		}
	}
}
