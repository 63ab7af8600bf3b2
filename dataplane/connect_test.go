package dataplane_test

import (
	"context"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file/cutter"
	"github.com/tsalps/tsalps/dataplane/connector/file/filesink"
	"github.com/tsalps/tsalps/dataplane/driver"
	"github.com/tsalps/tsalps/pipeline"
)

// toy is a connector that the engine has never heard of, with its driver. It reads and writes memory.
type toy struct {
	text string
	rows *output
}

func (toy) Capabilities() pipeline.Capabilities { return pipeline.Capabilities{} }

func (t toy) OpenSource(_ *driver.Environment, in driver.Input) (connector.Source, error) {
	return cutter.Stream("toy", strings.NewReader(t.text), in.Read), nil
}

func (t toy) OpenSink(_ context.Context, _ *driver.Environment, out driver.Output) (connector.Sink, error) {
	return filesink.Writer("toy", t.rows, out.Envelope()), nil
}

func TestTheEngineNeedsOnlyTheDriverOfANewConnector(t *testing.T) {
	spec := parse(t, t.TempDir(), "steps: [{read: {url: in}}, {filter: len(line) > 1}, {write: {url: out}}]")
	memory := toy{text: "a\nbb\nccc\n", rows: &output{}}
	spec.Steps[0].Operation.(*pipeline.Read).Connector = memory
	spec.Steps[2].Operation.(*pipeline.Write).Connector = memory
	finish(t, start(t, spec, evenPlan(spec, 1, 2, pipeline.Hash), dataplane.Options{}))
	expectLines(t, memory.rows.lines(), `{"line":"bb"}`, `{"line":"ccc"}`)
}
