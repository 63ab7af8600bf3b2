package kafka

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/brokertest"
	"github.com/tsalps/tsalps/pipeline"
)

func TestACheckFindsThatAKnownTopicHasBeenDeleted(t *testing.T) {
	t.Parallel()
	broker := brokertest.StartKafka(t, kfake.SeedTopics(1, "t"))
	cluster := NewCluster(t.Context(), &pipeline.Kafka{Broker: pipeline.Broker{Hosts: []string{broker.Address}}})
	brokertest.Check(t, cluster.Check(t.Context(), "t"))
	_, err := broker.Admin().DeleteTopic(t.Context(), "t")
	brokertest.Check(t, err)
	if _, postponed := errors.AsType[*connector.Postponement](cluster.Check(t.Context(), "t")); !postponed {
		t.Fatal("its rows would hold up all others")
	}
}
