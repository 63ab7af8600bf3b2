package driver

import (
	"slices"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
)

// ends parses a pipeline that reads one URL and writes another. It also returns the step of the write.
func ends(t *testing.T, read, write string) (*pipeline.Read, *pipeline.Step, *pipeline.Write) {
	t.Helper()
	specs, err := pipeline.Parse("p.yaml", []byte("steps: [{read: {url: '"+read+"'}}, {write: {url: '"+write+"'}}]"), nil)
	if err != nil {
		t.Fatal(err)
	}
	return specs[0].Reads()[0], specs[0].Steps[1], specs[0].Steps[1].Operation.(*pipeline.Write)
}

func TestEachDriverDoesWhatItsConnectorPromises(t *testing.T) {
	untried := drivers()
	for read, write := range map[string]string{
		"in": "out", "-": "-", "generate://text": "https://h/p", "tcp://h:1": "tcp://h:1",
		"kafka://h/t": "kafka://h/t", "mqtt://h/t": "mqtt://h/t", "s3://b/in": "s3://b/out/", "hdfs://h/in": "hdfs://h/out/",
	} {
		source, _, sink := ends(t, read, write)
		untried = slices.DeleteFunc(untried, func(d driver) bool { return d.serves(source.Connector) || d.serves(sink.Connector) })
		if _, reads := driverOf(source.Connector).(SourceOpener); !reads {
			t.Errorf("nothing reads %s", read)
		}
		_, writes := driverOf(sink.Connector).(SinkOpener)
		_, shares := driverOf(sink.Connector).(sharer)
		_, sends := sink.Connector.(pipeline.Messenger)
		if can := sink.Capabilities(); !writes || shares != can.SharesWrites || sends != can.Messages {
			t.Errorf("%s promises %+v, but writes: %t, shares: %t, sends: %t", write, can, writes, shares, sends)
		}
	}
	for _, d := range untried {
		t.Errorf("add a URL that %T serves to this test", d)
	}
}
