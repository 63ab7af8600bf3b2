package dataplane

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/depot"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/generate"
	"github.com/tsalps/tsalps/dataplane/connector/kafka"
	"github.com/tsalps/tsalps/dataplane/connector/mqtt"
	"github.com/tsalps/tsalps/dataplane/connector/playback"
	"github.com/tsalps/tsalps/dataplane/connector/replay"
	"github.com/tsalps/tsalps/dataplane/connector/spool"
	"github.com/tsalps/tsalps/dataplane/connector/tcp"
	"github.com/tsalps/tsalps/dataplane/connector/webhook"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// connect opens all sources and then all sinks, where a checkpoint left them.
func (j *Job) connect(from *manifest, options Options) (err error) {
	if options.Recording == nil && j.spec.Rehearsal != nil {
		if options.Recording, err = j.fetchRecording(); err != nil {
			return err
		}
	}
	for _, step := range j.spec.Steps {
		if read, ok := step.Operation.(*pipeline.Read); ok {
			state, stage := from.Sources[step.StateKey()], j.stageOf[step.Stage]
			input, err := connector.Source(spent(state.Position)), error(nil)
			if !state.Ended {
				input, err = j.openSource(step.StateKey(), read, j.resume(state.Position), options)
			}
			if err != nil {
				return fmt.Errorf("step %s: %w", step.Name, err)
			}
			stage.source = newSource(j, stage, input)
			stage.source.active = options.Active
			stage.source.ended.Store(state.Ended)
			j.sources = append(j.sources, stage.source)
		}
	}
	for _, step := range j.spec.Steps {
		if write, ok := step.Operation.(*pipeline.Write); ok {
			if err := j.connectSink(step, write, j.resume(from.Sinks[step.StateKey()]), options); err != nil {
				return fmt.Errorf("step %s: %w", step.Name, err)
			}
		}
	}
	if j.group != nil {
		if err := j.connectMembers(from, options); err != nil {
			return err
		}
	}
	if err := j.setLiftedRejectsAside(from); err != nil {
		return fmt.Errorf("%s: %w", rejectsStep, err)
	}
	key := rejectsKey + j.spec.Rejection.URL()
	output, err := j.openRejects(j.resume(from.Sinks[key]), options)
	if err != nil {
		return fmt.Errorf("%s: %w", rejectsStep, err)
	}
	j.sinks = append(j.sinks, newSink(j.rejects(), rejectsStep, key, output))
	j.rejects().sink.unpublished.followRejects(&j.spec.Rejection)
	return nil
}

// connectSink opens the sink of a write, which goes on from a sink of its own or from a group's that it has left.
func (j *Job) connectSink(step *pipeline.Step, write *pipeline.Write, resume connector.Resume, options Options) error {
	handover, lifted, err := depot.HandoverIn(resume)
	if err != nil {
		return err
	} else if lifted {
		if resume.State = nil; handover.Continued {
			options.Existing = file.Append
		}
	}
	output, err := j.openSink(j.running, write, step.Input, resume, options)
	if err == nil {
		j.sinks = append(j.sinks, newSink(j.sinkOf[step], step.Name, step.StateKey(), output))
		j.sinkOf[step].sink.owed = handover.Rows
		j.sinkOf[step].sink.unpublished.follow(write)
	}
	return err
}

// disconnect undoes connect, for a job that will not run.
func (j *Job) disconnect() {
	for _, source := range j.sources {
		_ = source.input.Close() // Nothing was read, and there is a failure to report already.
	}
	for _, sink := range j.sinks {
		sink.abort()
	}
}

func (j *Job) resume(state []byte) connector.Resume {
	return connector.Resume{Pipeline: j.id.Pipeline, Attempt: j.id.Attempt, State: state}
}

func (j *Job) openSource(key string, read *pipeline.Read, resume connector.Resume, options Options) (connector.Source, error) {
	if read.Playback != nil {
		return playback.Open(read.Playback, options.Recording, resume)
	}
	stream := j.streamOf(key, read, resume, options.Stdin)
	open := func(resume connector.Resume) (connector.Source, error) {
		switch {
		case read.Generator != nil:
			return generate.New(read.Generator, resume)
		case read.Kafka != nil:
			return kafka.Open(read, resume)
		case stream == nil:
			input, err := openFiles(read, resume)
			if follower, ok := input.(interface{ WakeBy(*file.Watcher) }); ok {
				follower.WakeBy(options.Watcher)
			}
			if follower, ok := input.(interface{ OnTurnover(func()) }); ok {
				follower.OnTurnover(j.noteTurnover)
			}
			return input, err
		case j.store != nil:
			return j.openSpool(key, read, resume, stream)
		default:
			return stream()
		}
	}
	if read.Replay != nil {
		return replay.Open(read.Replay, resume, open)
	}
	return open(resume)
}

func (j *Job) openSpool(
	key string, read *pipeline.Read, resume connector.Resume, stream func() (connector.Source, error),
) (connector.Source, error) {
	if j.topics != nil {
		j.checkpoints.Spools.Stop(resume.Pipeline, key) // Its source follows the topics of an earlier attempt.
	}
	input, err := j.checkpoints.Spools.Open(resume, key, j.copiesOf(read), stream)
	if reader, ok := input.(*spool.Reader); ok && j.topics != nil {
		for _, filter := range reader.Filters() {
			j.topics.Add(filter, 0, false)
		}
	}
	return input, err
}

// awaitTopics returns once the members of a group on MQTT hear their topics, so that nobody takes them for running before.
func (j *Job) awaitTopics(ctx context.Context) {
	if j.topics != nil {
		j.topics.AwaitGranted(ctx)
	}
}

// copiesOf returns where a read's input has to be before it is acknowledged, or nil if the spool's own files will do.
func (j *Job) copiesOf(read *pipeline.Read) blob.Store {
	if j.host == nil || read.MQTT == nil || read.MQTT.QoS == 0 {
		return nil
	}
	return j.store
}

// streamOf returns how to open input that cannot be read twice, or nil for any other.
func (j *Job) streamOf(
	key string, read *pipeline.Read, resume connector.Resume, stdin io.Reader,
) func() (connector.Source, error) {
	switch info, err := os.Stat(read.URL); {
	case j.topics != nil:
		return func() (connector.Source, error) { return mqtt.OpenShared(read.MQTT, j.topics, resume, key), nil }
	case read.MQTT != nil && spool.IsOfFirstEdition(resume):
		return func() (connector.Source, error) { return mqtt.OpenVersion3(read.MQTT, resume, key), nil }
	case read.MQTT != nil:
		return func() (connector.Source, error) { return mqtt.Open(read.MQTT, resume, key), nil }
	case read.TCP != nil:
		return func() (connector.Source, error) { return tcp.Open(read) }
	case read.URL == pipeline.StandardStream:
		return func() (connector.Source, error) { return file.Stream("standard input", stdin, read), nil }
	case err == nil && info.Mode()&fs.ModeNamedPipe != 0:
		return func() (connector.Source, error) { return file.Open(read, nil, connector.Resume{}) }
	default:
		return nil
	}
}

// openSink returns a sink that gives up waiting when ctx is done.
func (j *Job) openSink(
	ctx context.Context, write *pipeline.Write, rows record.Schema, resume connector.Resume, options Options,
) (connector.Sink, error) {
	envelope := format.NewEnvelope(write, rows)
	switch {
	case write.Discard != 0:
		return playback.Sink{}, nil
	case write.Broker() != nil:
		return j.openBroker(ctx, write, resume)
	case write.Webhook != nil:
		return webhook.Create(ctx, write, envelope, resume)
	case write.IsStore():
		to, err := openStore(write.URL, write.Service)
		if err != nil {
			return nil, err
		}
		return file.CreateRemote(ctx, to, write, envelope, options.Existing, resume)
	case write.TCP != nil:
		return tcp.Create(ctx, *write.TCP, envelope)
	case write.URL == pipeline.StandardStream:
		return file.Writer("standard output", options.Stdout, envelope), nil
	default:
		return file.Create(write.URL, envelope, options.Existing, resume)
	}
}

func (j *Job) openRejects(resume connector.Resume, options Options) (connector.Sink, error) {
	url, envelope := rejectsURL(j.spec), format.NewEnvelope(&pipeline.Write{Format: pipeline.JSON}, nil)
	create := func() (connector.Sink, error) { return file.Create(url, envelope, file.Replace, resume) }
	switch rejection := j.spec.Rejection; {
	case rejection.Action == pipeline.Skip || rejection.Action == pipeline.Halt:
		return unkeptRejects{halt: rejection.Action == pipeline.Halt}, nil
	case rejection.ByMember:
		return j.openMemberRejects(resume)
	case rejection.Place != nil:
		output, err := j.openSink(j.salvaging(), rejection.Place, nil, resume, options)
		return mailRejects(rejection.Place, output), err
	case j.host != nil:
		return openStoredRejects(j, resume.State)
	case j.group != nil:
		return j.openMemberRejects(resume)
	case resume.State != nil:
		return create()
	default:
		return &lazySink{create: create}, setAside(url)
	}
}

// spent stands for a source that had ended at this position, and so need not be there any more.
type spent []byte

func (spent) Read(context.Context, []byte) (connector.Chunk, error) { return connector.Chunk{}, io.EOF }
func (s spent) Position() ([]byte, error)                           { return s, nil }
func (spent) Release([]byte)                                        {}
func (spent) Demand() connector.Demand                              { return connector.Demand{} }
func (spent) Close() error                                          { return nil }
