package driver

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/depot"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/cutter"
	"github.com/tsalps/tsalps/dataplane/connector/file/filesink"
	"github.com/tsalps/tsalps/dataplane/connector/file/follow"
	"github.com/tsalps/tsalps/dataplane/connector/file/sequence"
	"github.com/tsalps/tsalps/pipeline"
)

// FilesAtOnce and directoriesAtOnce say how many of a group's destinations are served at a time.
// Directories spend their time waiting for the disk.
const FilesAtOnce, directoriesAtOnce = 2, 16

// local is the driver of this machine's files, pipes and standard streams.
type local struct{}

func (local) serves(c pipeline.Connector) bool { return c == nil }

func (local) OpenSource(e *Environment, in Input) (connector.Source, error) {
	switch {
	case in.URL == pipeline.StandardStream:
		return cutter.Stream("standard input", e.Stdin, in.Read), nil
	case isNamedPipe(in.Read):
		return sequence.Open(in.Read, nil, connector.Resume{})
	case follow.Applies(in.Read):
		return follow.Open(in.Read, in.Resume, follow.Options{Skip: e.Skip, Watcher: e.Watcher, OnTurnover: e.OnTurnover})
	default:
		return sequence.Open(in.Read, e.Skip, in.Resume)
	}
}

func isNamedPipe(read *pipeline.Read) bool {
	info, err := os.Stat(read.URL)
	return read.IsLocal() && err == nil && info.Mode()&fs.ModeNamedPipe != 0
}

func (local) OpenSink(_ context.Context, e *Environment, out Output) (connector.Sink, error) {
	if out.URL == pipeline.StandardStream {
		return filesink.Writer("standard output", e.Stdout, out.Envelope()), nil
	}
	return filesink.Create(out.URL, out.Envelope(), out.Existing, out.Resume)
}

func (local) destination(d *Destinations, kind depot.Kind, rows *encoding, write *pipeline.Write) depot.Destination {
	url := write.URL
	kind.Expected = true
	switch {
	case url == pipeline.StandardStream:
		return d.named(kind, "standard output "+rows.digest, func(context.Context, depot.Opening) (connector.Sink, error) {
			return filesink.Writer("standard output", d.group.Stdout, rows.envelope), nil
		})
	case file.IsDevice(url):
		return d.named(kind, "device "+url+" "+rows.digest, func(context.Context, depot.Opening) (connector.Sink, error) {
			return filesink.Create(url, rows.envelope, file.Append, connector.Resume{})
		})
	case filesink.CanPatch(url):
		kind.Delivery, kind.Exclusive, kind.Limiter, kind.AtOnce = depot.Replayed, true, "files", FilesAtOnce
		return d.named(kind, "file "+filepath.Clean(url), func(_ context.Context, from depot.Opening) (connector.Sink, error) {
			return filesink.Patch(url, &rows.envelope, d.existing(from), d.group.Disk, from.State, from.Owed)
		})
	}
	kind.Delivery, kind.Exclusive, kind.Limiter, kind.AtOnce = depot.Staged, true, "directories", directoriesAtOnce
	// Only a checkpoint can go on with an archive that has been given its tail.
	kind.Costly = d.group.Store != nil || rows.envelope.Tail == "" || strings.HasSuffix(url, "/")
	return d.named(kind, "output "+filepath.Clean(url), func(_ context.Context, from depot.Opening) (connector.Sink, error) {
		return filesink.Create(url, rows.envelope, d.existing(from), d.resume(from))
	})
}
