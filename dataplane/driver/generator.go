package driver

import (
	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/generate"
	"github.com/tsalps/tsalps/pipeline"
)

type generator struct{ serving[*pipeline.Generator] }

func (g generator) OpenSource(_ *Environment, in Input) (connector.Source, error) {
	return generate.New(g.place(in.Connector), in.Resume)
}
