package driver

import (
	"testing"

	"github.com/tsalps/tsalps/pipeline"
)

func TestEachDriverDoesWhatItsConnectorPromises(t *testing.T) {
	for read, write := range map[string]string{
		"in": "out", "-": "-", "generate://text": "https://h/p", "tcp://h:1": "tcp://h:1",
		"kafka://h/t": "kafka://h/t", "mqtt://h/t": "mqtt://h/t", "s3://b/in": "s3://b/out/", "hdfs://h/in": "hdfs://h/out/",
	} {
		specs, err := pipeline.Parse("p.yaml", []byte("steps: [{read: {url: '"+read+"'}}, {write: {url: '"+write+"'}}]"), nil)
		if err != nil {
			t.Fatal(err)
		}
		if _, reads := driverOf(specs[0].Reads()[0].Connector).(SourceOpener); !reads {
			t.Errorf("nothing reads %s", read)
		}
		sink := specs[0].Steps[1].Operation.(*pipeline.Write)
		_, writes := driverOf(sink.Connector).(SinkOpener)
		_, shares := driverOf(sink.Connector).(sharer)
		_, sends := sink.Connector.(pipeline.Messenger)
		if can := sink.Capabilities(); !writes || shares != can.SharesWrites || sends != can.Messages {
			t.Errorf("%s promises %+v, but writes: %t, shares: %t, sends: %t", write, can, writes, shares, sends)
		}
	}
}
