package kafka

import (
	"bytes"
	"errors"
	"fmt"
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/brokertest"
	"github.com/tsalps/tsalps/dataplane/connector/statetest"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/statemgr/blob"
)

func placeOn(broker *brokertest.Kafka) *pipeline.Kafka {
	return &pipeline.Kafka{Broker: pipeline.Broker{Hosts: []string{broker.Address}}, Bounded: true}
}

// FuzzPosition holds that a source which has not read yet gives back the position that it got.
func FuzzPosition(f *testing.F) {
	read := &pipeline.Read{Connector: placeOn(brokertest.StartKafka(f))}
	const stored = `{"Partitions": [{"Topic": "t", "Number": 1, "TopicID": [1], "Next": 5, "Limit": 9}]}`
	statetest.Fuzz[position](f, "kafka 1", stored, func(t *testing.T, resume connector.Resume) {
		t.Helper()
		source, err := Open(read, resume)
		brokertest.Check(t, err)
		source.Demand()
		again, err := source.Position()
		if brokertest.Check(t, errors.Join(err, source.Close())); !bytes.Equal(again, resume.State) {
			t.Errorf("%q became %q", resume.State, again)
		}
	})
}

// FuzzSealedState holds that a sink still owes the brokers what its checkpoint did.
func FuzzSealedState(f *testing.F) {
	store, err := blob.Open(f.TempDir())
	brokertest.Check(f, err)
	output := Output{Kafka: placeOn(brokertest.StartKafka(f)), Store: store, Key: "k"}
	const stored = `{"Due": [{"Name": "p/rows-k-1", "Checksum": 7, "Schema": "{}"}]}`
	statetest.Fuzz[sealedState](f, "kafka rows 1", stored, func(t *testing.T, resume connector.Resume) {
		t.Helper()
		var owed sealedState
		sink, err := newStaged(t.Context(), output, nil, resume)
		if brokertest.Check(t, errors.Join(err, resume.Decode(stateFormat, &owed))); fmt.Sprint(sink.due) != fmt.Sprint(owed.Due) {
			t.Errorf("it owed %v, and owes %v", owed.Due, sink.due)
		}
	})
}
