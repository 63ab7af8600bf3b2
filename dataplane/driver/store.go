package driver

import (
	"context"
	"strings"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/store"
	"github.com/tsalps/tsalps/pipeline"
)

// remote is the driver of a system of files. It is the function that connects to one.
type remote[C pipeline.Connector] func(C) (store.Store, error)

func (remote[C]) serves(c pipeline.Connector) bool { return serving[C]{}.serves(c) }

func (connect remote[C]) open(place pipeline.Connector, url string) (*store.Patient, error) {
	scheme, rest, _ := strings.Cut(url, "://")
	host, _, _ := strings.Cut(rest, "/")
	opened, err := connect(place.(C))
	return &store.Patient{Store: opened, Root: scheme + "://" + host}, err
}

func (connect remote[C]) OpenSource(e *Environment, in Input) (connector.Source, error) {
	from, err := connect.open(in.Connector, in.URL)
	if err != nil {
		return nil, err
	}
	return store.Open(from, in.Read, e.Skip, e.OnTurnover, in.Resume)
}

func (connect remote[C]) OpenSink(ctx context.Context, _ *Environment, out Output) (connector.Sink, error) {
	to, err := connect.open(out.Connector, out.URL)
	if err != nil {
		return nil, err
	}
	return store.Create(ctx, to, out.Write, out.Envelope(), out.Existing, out.Resume)
}
