package driver

import (
	"context"
	"strings"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/hdfs"
	"github.com/tsalps/tsalps/dataplane/connector/s3"
	"github.com/tsalps/tsalps/dataplane/connector/store"
	"github.com/tsalps/tsalps/pipeline"
)

// remote is the driver of the files in the store that it connects to.
type remote func() (store.Store, error)

func s3Store(place *pipeline.S3) remote {
	return func() (store.Store, error) { return s3.Open(place) }
}

func hdfsStore(place *pipeline.HDFS) remote {
	return func() (store.Store, error) { return hdfs.Open(place) }
}

func (connect remote) open(url string) (*store.Patient, error) {
	scheme, rest, _ := strings.Cut(url, "://")
	host, _, _ := strings.Cut(rest, "/")
	opened, err := connect()
	return &store.Patient{Store: opened, Root: scheme + "://" + host}, err
}

func (connect remote) OpenSource(e *Environment, in Input) (connector.Source, error) {
	from, err := connect.open(in.URL)
	if err != nil {
		return nil, err
	}
	return store.Open(from, in.Read, e.Skip, e.OnTurnover, in.Resume)
}

func (connect remote) OpenSink(ctx context.Context, _ *Environment, out Output) (connector.Sink, error) {
	to, err := connect.open(out.URL)
	if err != nil {
		return nil, err
	}
	return store.Create(ctx, to, out.Write, out.Envelope(), out.Existing, out.Resume)
}
