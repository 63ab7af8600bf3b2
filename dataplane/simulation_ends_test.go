package dataplane

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/rejects"
	"github.com/tsalps/tsalps/pipeline"
)

// connect takes the place of Job.connect. Only the rejects go where a cluster's do.
func (s *simulation) connect(job *Job, from *checkpoint.Manifest) error {
	for _, step := range job.spec.Steps {
		switch operation := step.Operation.(type) {
		case *pipeline.Read:
			state, stage := from.Sources[step.StateKey()], job.stageOf[step.Stage]
			input := &simSource{simulation: s, stage: stage}
			input.next, _ = strconv.Atoi(string(state.Position)) // No position is the start.
			stage.source = newSource(job, stage, input)
			stage.source.ended.Store(state.Ended)
			job.sources = append(job.sources, stage.source)
		case *pipeline.Write:
			output := s.openSink(step.Name, job.id.Attempt, string(from.Sinks[step.StateKey()]))
			job.sinks = append(job.sinks, newSink(job.sinkOf[step], step.Name, step.StateKey(), output))
			job.sinkOf[step].sink.unpublished.follow(operation)
		}
	}
	if job.group != nil {
		if err := s.connectGroup(job, from); err != nil {
			return err
		}
	}
	stored, err := job.openStoredRejects(from.Sinks[rejects.StateKey])
	job.sinks = append(job.sinks, newSink(job.rejects(), rejectsStep, rejects.StateKey, stored))
	return err
}

// simSource gives the twin's input a few lines at a time.
type simSource struct {
	*simulation
	stage *stage
	next  int
}

func (s *simSource) Read(ctx context.Context, buffer []byte) (connector.Chunk, error) {
	moment, caughtUp := s.Steps+s.random.IntN(40), s.next == s.released
	ends := func() bool { return s.next == len(s.twin.lines) && s.inputEnds }
	patience := s.upTo(40 * time.Millisecond)
	if caughtUp {
		patience = time.Second
	}
	s.Wait(patience, func() bool {
		return s.next < s.released && s.Steps >= moment || ends() || len(s.stage.source.cutAsked) > 0 || ctx.Err() != nil
	})
	if ctx.Err() != nil {
		return connector.Chunk{}, ctx.Err()
	} else if ends() {
		return connector.Chunk{}, io.EOF
	}
	lines := s.twin.lines[s.next:min(s.next+1+s.random.IntN(3), s.released)]
	chunk := connector.Chunk{Lines: len(lines), Name: "input", FirstLine: int64(s.next + 1), Arrival: time.Now().Add(s.skew)}
	// A source with partitions says itself when it is idle. Otherwise one side of a join could leave the other late.
	chunk.Partition = len(s.stage.source.job.sources) - 1
	if s.next += len(lines); len(lines) > 0 {
		s.tracef("reads up to line %d", s.next)
		chunk.Text = connector.Place(buffer, []byte(strings.Join(lines, "")))
	}
	return chunk, nil
}

func (s *simSource) Position() ([]byte, error) { return []byte(strconv.Itoa(s.next)), nil }
func (*simSource) Release([]byte)              {}
func (*simSource) Demand() connector.Demand    { return connector.Demand{} }
func (*simSource) Close() error                { return nil }

// simOutput is where a write leads. A stretch of rows is staged under a name, and published by that, as a file is.
type simOutput struct {
	staged    map[string][]byte
	published []byte
}

type simSink struct {
	*simulation
	*simOutput
	step, stretch string
	attempt       uint64
	seals         int
	open, sealed  []byte
}

func (s *simulation) output(step string) *simOutput {
	if s.outputs[step] == nil {
		s.outputs[step] = &simOutput{staged: map[string][]byte{}}
	}
	return s.outputs[step]
}

func (s *simulation) openSink(step string, attempt uint64, resumed string) *simSink {
	sink := &simSink{simulation: s, simOutput: s.output(step), step: step, stretch: resumed, attempt: attempt}
	sink.publish()
	return sink
}

func (s *simSink) Write(rows []byte) error {
	s.open = append(s.open, rows...)
	return nil
}

func (s *simSink) Seal() ([]byte, error) {
	if s.sealed, s.open = s.open, nil; len(s.sealed) > 0 {
		s.seals++
		s.stretch = fmt.Sprintf("%d-%d", s.attempt, s.seals)
	}
	return []byte(s.stretch), nil
}

func (s *simSink) Sync() error {
	if s.Pause(0); len(s.sealed) > 0 {
		s.staged[s.stretch] = s.sealed
	}
	return nil
}

func (s *simSink) Commit() error {
	s.Pause(0)
	s.publish()
	return nil
}

func (s *simSink) publish() {
	if rows := s.staged[s.stretch]; rows != nil && !s.over {
		s.tracef("publishes in %s: %q", s.step, rows)
		s.published = append(s.published, rows...)
		delete(s.staged, s.stretch)
	}
}

func (*simSink) Close() error { return nil }
func (*simSink) Abort()       {}

// simStore is a checkpoint store that is slow, and may fail before or after it has done as it was asked.
type simStore struct {
	*simulation
	blobs map[string][]byte
}

func (s *simStore) serve(waits bool, do func()) error {
	if waits {
		s.Pause(0)
	}
	fails := s.random.Float64() < 3*s.lossRate
	if !fails || s.random.IntN(2) == 0 {
		do()
	}
	if fails {
		s.note("store errors", errFailed)
		return errFailed
	}
	return nil
}

func (s *simStore) Put(_ context.Context, name string, data []byte) error {
	// While state is saved its processor time is measured, and that ties the thread to one of the system's.
	return s.serve(!strings.HasSuffix(name, ".state"), func() {
		s.tracef("puts %s", name)
		if before, exists := s.blobs[name]; exists && !slices.Equal(before, data) {
			s.failf("blob %s is overwritten with other content", name)
		}
		s.blobs[name] = slices.Clone(data)
	})
}

func (s *simStore) Get(_ context.Context, name string, check func([]byte) error) (data []byte, err error) {
	switch err = s.serve(true, func() { data = slices.Clone(s.blobs[name]) }); {
	case err != nil:
	case data == nil:
		err = fs.ErrNotExist
	case check != nil:
		err = check(data)
	}
	return data, err
}

func (s *simStore) List(_ context.Context, prefix string) (names []string, err error) {
	err = s.serve(true, func() { names = s.named(prefix) })
	return names, err
}

func (s *simStore) named(prefix string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.blobs)), func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

func (s *simStore) Delete(_ context.Context, name string) error {
	return s.serve(true, func() {
		if s.tracef("deletes %s", name); slices.Contains(s.needed, name) {
			s.failf("blob %s is deleted, though checkpoint %d needs it", name, s.committed.Number)
		}
		delete(s.blobs, name)
	})
}
