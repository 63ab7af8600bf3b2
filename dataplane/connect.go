package dataplane

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/depot"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/filesink"
	"github.com/tsalps/tsalps/dataplane/connector/playback"
	"github.com/tsalps/tsalps/dataplane/connector/replay"
	"github.com/tsalps/tsalps/dataplane/connector/spool"
	"github.com/tsalps/tsalps/dataplane/driver"
	"github.com/tsalps/tsalps/dataplane/rejects"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/threads"
	"github.com/tsalps/tsalps/transport"
)

// connect opens all sources and then all sinks, where a checkpoint left them.
func (j *Job) connect(from *checkpoint.Manifest, options Options) (err error) {
	if options.Recording == nil && j.spec.Trial != nil {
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
	if err := j.adoptStranded(from); err != nil {
		return fmt.Errorf("the write that an edit has replaced: %w", err)
	}
	if j.group != nil {
		if err := j.connectMembers(from, options); err != nil {
			return err
		}
	}
	if err := j.setLiftedRejectsAside(from); err != nil {
		return fmt.Errorf("%s: %w", rejectsStep, err)
	}
	key := rejects.StateKey + j.spec.Rejection.URL()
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
	if j.host != nil { // A cluster tries again, and meanwhile tells why.
		done, err := filesink.CheckReader(write.URL)
		if err != nil {
			return err
		}
		defer done()
	}
	output, err := j.environment(options).OpenSink(j.running, driver.Output{
		Write: write, Key: step.StateKey(), Resume: resume, Fields: step.Input, Existing: options.Existing,
	})
	if err == nil {
		j.sinks = append(j.sinks, newSink(j.sinkOf[step], step.Name, step.StateKey(), output))
		j.sinkOf[step].sink.owed = handover.Rows
		j.sinkOf[step].sink.unpublished.follow(write)
	}
	return err
}

// adoptStranded has the first write reject the rows that the writes of an earlier revision have left unsent.
func (j *Job) adoptStranded(from *checkpoint.Manifest) error {
	for _, key := range slices.Sorted(maps.Keys(from.Sinks)) {
		if strings.HasPrefix(key, rejects.StateKey) || slices.ContainsFunc(j.sinks, func(s *sink) bool { return s.key == key }) {
			continue
		}
		rows, err := driver.Stranded(j.running, j.store, j.resume(from.Sinks[key]))
		if err != nil {
			return interrupting(err)
		}
		if len(rows) > 0 {
			j.sinks[0].stranded = append(j.sinks[0].stranded, rows...)
		}
	}
	return nil
}

// interrupting leaves it to the next attempt to try again what a connector has postponed.
func interrupting(err error) error {
	if _, passes := errors.AsType[*connector.Postponement](err); passes {
		return &transport.Interruption{Cause: err}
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

// environment returns what the job offers its connectors.
func (j *Job) environment(options Options) *driver.Environment {
	return &driver.Environment{
		Stdin: options.Stdin, Stdout: options.Stdout, Store: j.store, Hurry: j.hurry,
		Skip: rejects.NewDefaultMatcher(), Watcher: options.Watcher, OnTurnover: j.noteTurnover, Topics: j.topics,
	}
}

func (j *Job) openSource(key string, read *pipeline.Read, resume connector.Resume, options Options) (connector.Source, error) {
	if read.Playback != nil {
		return playback.Open(read.Playback, options.Recording, resume)
	}
	environment := j.environment(options)
	open := func(resume connector.Resume) (connector.Source, error) {
		return environment.OpenSource(driver.Input{Read: read, Key: key, Resume: resume})
	}
	if direct := open; j.store != nil && !driver.Rewinds(read) {
		open = func(from connector.Resume) (connector.Source, error) {
			return j.openSpool(key, read, from, func() (connector.Source, error) { return direct(resume) })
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
	// In a cluster, input goes where any worker finds it, but for messages that are sent to arrive at most once.
	var copies spool.Copies
	if can := read.Capabilities(); j.host != nil && (can.Acknowledges || !can.Messages) {
		copies = spool.Copies{Store: j.store, Acknowledged: can.Acknowledges}
	}
	input, err := j.checkpoints.Spools.Open(resume, key, copies, stream)
	if reader, ok := input.(*spool.Reader); ok && j.topics != nil {
		for _, filter := range reader.Filters() {
			j.topics.Add(filter, 0, false)
		}
	}
	return input, err
}

// passesTo reports whether an edit would open the same stream, and cut it into the same chunks.
func (s *source) passesTo(edit *pipeline.Spec) bool {
	return !s.Capabilities().Messages && slices.ContainsFunc(edit.Steps, func(step *pipeline.Step) bool {
		read, reads := step.Operation.(*pipeline.Read)
		return reads && step.StateKey() == s.stage.head().StateKey() && read.Format == s.Format &&
			reflect.DeepEqual(read.Spelling, s.Spelling) && (read.Format != pipeline.CSV || reflect.DeepEqual(read.Fields, s.Fields))
	})
}

// awaitTopics returns once the members of a group on MQTT hear their topics, so that nobody takes them for running before.
func (j *Job) awaitTopics(ctx context.Context) {
	if j.topics != nil {
		j.topics.AwaitGranted(ctx)
	}
}

// spent stands for a source that had ended at this position, and so need not be there any more.
type spent []byte

func (spent) Read(context.Context, []byte) (connector.Chunk, error) { return connector.Chunk{}, io.EOF }
func (s spent) Position() ([]byte, error)                           { return s, nil }
func (spent) Release([]byte)                                        {}
func (spent) Demand() connector.Demand                              { return connector.Demand{} }
func (spent) Close() error                                          { return nil }

// hurry has the next checkpoint taken now, unless the last is still being committed.
func (j *Job) hurry() {
	j.hurried.Store(true)
	threads.Wake(j.wanted)
}
