package cutter

import (
	"context"
	"io"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file/compression"
	"github.com/tsalps/tsalps/pipeline"
)

// Stream returns a source that delivers the records of reader as they come.
// Once a Read's ctx is done, the whole records already taken from reader still
// come before the error. Close does not close reader.
func Stream(name string, reader io.Reader, read *pipeline.Read) connector.Source {
	return &stream{name: name, reader: reader, read: read}
}

type stream struct {
	connector.Unpositioned
	name   string
	reader io.Reader
	read   *pipeline.Read
	// feed starts at the first Read, so a run that fails to start takes nothing from the pipe.
	feed  *Feed
	lines *Cutter
}

func (s *stream) Read(ctx context.Context, buffer []byte) (connector.Chunk, error) {
	if s.feed == nil {
		if err := ctx.Err(); err != nil {
			return connector.Chunk{}, err
		}
		s.feed = StartFeed(func(ctx context.Context, f *Feed) { f.Pump(ctx, compression.None, s.reader, true) })
		s.lines = New(s.name, s.feed, s.read)
	}
	chunk, _, err := s.feed.Next(ctx, s.lines, buffer)
	return chunk, err
}

func (*stream) Demand() connector.Demand { return connector.Demand{Unknown: true} }

func (s *stream) Close() error {
	if s.feed != nil {
		s.feed.Stop()
	}
	return nil
}
