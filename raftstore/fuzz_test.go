package raftstore

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"testing"

	"github.com/hashicorp/raft"
	"github.com/klauspost/compress/s2"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

// spelledLog returns a log with most kinds of command.
// Each is a line, with any piece unpacked after a tab, where a fuzzer can change it.
func spelledLog(f *testing.F) (log []byte) {
	f.Helper()
	group := func(id string) Pipeline {
		return Pipeline{
			ID: id, Definition: pipeline.Definition{Name: "@" + id}, Group: true, Source: "s", Wanted: WantRunning, Lead: "w", Attempt: 1,
		}
	}
	member := func(name, group string) *Member {
		definition := pipeline.Definition{Name: name, Text: "t"}
		return &Member{Definition: definition, Group: group, Wanted: WantRunning, Claims: []string{name}}
	}
	leaving := member("m", "@g")
	leaving.Successor = &Pipeline{ID: "m", Definition: leaving.Definition}
	add := func(c command, changes Batch) {
		line, err := json.Marshal(c)
		if err != nil {
			f.Fatal(err)
		}
		pieces, _ := changes.pack()
		for _, piece := range pieces {
			body, _ := s2.Decode(nil, piece)
			line = slices.Concat(line, []byte{'\t'}, body)
		}
		log = append(append(log, line...), '\n')
	}
	add(command{Kind: stage}, Batch{Pipelines: []Pipeline{group("g"), group("h")}})
	add(command{Kind: batch, Place: 1}, Batch{Members: []*Member{leaving, member("n", "@g"), member("o", "@h")}})
	add(command{Name: "@g", Decision: Decision{Epoch: 1}, Stages: []pipeline.StagePlan{{Name: "a", Parallelism: 1}}}, Batch{})
	add(command{Kind: checkpoints, Commitments: []transport.Commitment{{
		Job: transport.Job{Pipeline: "g"}, Checkpoint: pipeline.Checkpoint{Number: 1, Attempt: 1},
		Absorbed: transport.Job{Pipeline: "h", Attempt: 1}, Lifted: map[uint64]pipeline.Checkpoint{1: {Number: 1}},
	}}}, Batch{})
	add(command{Kind: remove, ID: "h"}, Batch{})
	add(command{Kind: batch}, Batch{Removed: []string{"n"}})
	add(command{Kind: putWorker, Worker: Worker{Worker: transport.Worker{Name: "w"}}}, Batch{})
	add(command{Kind: remember, Name: "@g", ID: "g", Memory: []byte("m")}, Batch{})
	return log
}

func replaySpelled(m *machine, log []byte) {
	for line := range bytes.Lines(log) {
		entry, body, hasPiece := bytes.Cut(line, []byte{'\t'})
		var c command
		if hasPiece && json.Unmarshal(entry, &c) == nil {
			c.Piece = s2.Encode(nil, body)
			entry, _ = json.Marshal(c) // What does not encode is a bad entry too.
		}
		m.Apply(&raft.Log{Data: entry})
	}
}

// spelledState returns what a snapshot would hold, or nil if none can be taken.
func spelledState(m *machine) []byte {
	whole, err := m.capture()
	if err != nil {
		return nil
	}
	state, _ := whole.packed()
	encoded, _ := json.Marshal(state)
	return encoded
}

func restoreSpelled(stored []byte) (*machine, error) {
	m := newMachine()
	return m, m.Restore(io.NopCloser(bytes.NewReader(stored)))
}

// FuzzLog holds that no entry crashes a server, which it would do again at each start, or leads to an unreadable snapshot.
func FuzzLog(f *testing.F) {
	log := spelledLog(f)
	f.Add(log)
	f.Add(bytes.Replace(log, []byte(`"id":"h"}`), []byte(`"id":"g"}`), 1))
	f.Fuzz(func(t *testing.T, log []byte) {
		m := newMachine()
		replaySpelled(m, log)
		if stored := spelledState(m); stored != nil {
			if _, err := restoreSpelled(stored); err != nil {
				t.Fatal(err)
			}
		}
	})
}

// FuzzSnapshot holds that a snapshot is refused, or takes the entries that follow it.
func FuzzSnapshot(f *testing.F) {
	log, m := spelledLog(f), newMachine()
	for line := range bytes.Lines(log) {
		replaySpelled(m, line)
		f.Add(spelledState(m))
	}
	if m.members.Len() != 1 || m.Moves != 2 {
		f.Fatalf("the seeds did not all count: %+v", m.State)
	}
	f.Add([]byte(`{"pipelines":null,"workers":null}`))
	f.Fuzz(func(t *testing.T, stored []byte) {
		if m, err := restoreSpelled(stored); err == nil {
			if replaySpelled(m, log); m.failure() != nil {
				t.Fatal(m.failure())
			}
		}
	})
}
