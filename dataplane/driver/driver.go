// Package driver opens the place that a read or a write names. It is the one package that knows every connector:
// each has a file here and a line in drivers, and the engine sees only sources, sinks and pipeline.Capabilities.
package driver

import (
	"context"
	"fmt"
	"io"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/follow"
	"github.com/tsalps/tsalps/dataplane/connector/hdfs"
	"github.com/tsalps/tsalps/dataplane/connector/mqtt"
	"github.com/tsalps/tsalps/dataplane/connector/playback"
	"github.com/tsalps/tsalps/dataplane/connector/s3"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr/blob"
)

func drivers() []driver {
	return []driver{
		local{},
		generator{},
		remote[*pipeline.HDFS](hdfs.Open),
		kafkaDriver{},
		mqttDriver{},
		remote[*pipeline.S3](s3.Open),
		socket{},
		webhookDriver{},
	}
}

// driver opens the places of one kind of connector. It is a SourceOpener, a SinkOpener or both. It is also
// a sharer if the connector SharesWrites, a holder if rows that are not yet sent wait in its checkpoints,
// and an Overhearer if a second reader has to take care.
type driver interface{ serves(pipeline.Connector) bool }

// serving makes a driver that of the connectors of one type.
type serving[C pipeline.Connector] struct{}

func (serving[C]) serves(c pipeline.Connector) bool {
	_, is := c.(C)
	return is
}

// place returns a connector that the driver serves, as its own type.
func (serving[C]) place(c pipeline.Connector) C { return c.(C) }

func driverOf(c pipeline.Connector) any {
	for _, d := range drivers() {
		if d.serves(c) {
			return d
		}
	}
	return c // One that is declared outside package pipeline can be its own driver.
}

// SourceOpener is the driver of a connector that can be read.
type SourceOpener interface {
	OpenSource(*Environment, Input) (connector.Source, error)
}

// SinkOpener is the driver of a connector that can be written. The sink gives up waiting when the context is done.
type SinkOpener interface {
	OpenSink(context.Context, *Environment, Output) (connector.Sink, error)
}

// Environment is what a job offers its connectors. The zero value will do to read files.
type Environment struct {
	Stdin  io.Reader
	Stdout io.Writer
	// Store is nil for a job that takes no checkpoints.
	Store blob.Store
	// Hurry has the next checkpoint taken now.
	Hurry func()
	// Skip picks the files that a directory or a glob leaves out.
	Skip func(path string) bool
	// Watcher wakes the readers of followed files, and OnTurnover hears that one of those has been replaced.
	Watcher    *follow.Watcher
	OnTurnover func()
	// Topics is nil unless the job is a group that reads MQTT.
	Topics *mqtt.Topics
}

// Input is a read to open.
type Input struct {
	*pipeline.Read
	// Key tells it from the pipeline's other reads, over all attempts.
	Key    string
	Resume connector.Resume
}

// Output is a write to open.
type Output struct {
	*pipeline.Write
	// Key tells it from the pipeline's other writes, over all attempts.
	Key    string
	Resume connector.Resume
	// Fields are those of its rows. The rejects have none.
	Fields record.Schema
	// Existing says what becomes of an earlier run's output.
	Existing file.Existing
}

// Envelope returns what the format puts around the rows.
func (o Output) Envelope() format.Envelope { return format.NewEnvelope(o.Write, o.Fields) }

// OpenSource opens a read where its Resume says. It neither paces the records nor spools them.
func (e *Environment) OpenSource(in Input) (connector.Source, error) {
	driver, reads := driverOf(in.Connector).(SourceOpener)
	if !reads {
		return nil, fmt.Errorf("%s cannot be read", in.URL)
	}
	return driver.OpenSource(e, in)
}

// OpenSink opens a write where its Resume says. The sink gives up waiting when ctx is done.
func (e *Environment) OpenSink(ctx context.Context, out Output) (connector.Sink, error) {
	if out.Discard != 0 {
		return playback.Sink{}, nil
	}
	driver, writes := driverOf(out.Connector).(SinkOpener)
	if !writes {
		return nil, fmt.Errorf("%s cannot be written", out.URL)
	}
	return driver.OpenSink(ctx, e, out)
}

// Rewinds reports whether a read can go on from a position. Its capabilities cannot tell a named pipe from a file.
func Rewinds(read *pipeline.Read) bool { return read.Capabilities().Rewinds && !isNamedPipe(read) }
