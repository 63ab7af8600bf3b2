// Package keysample describes to the controller the keys that senders route to a stage: how they spread, and which are hot.
package keysample

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

const (
	// samplesPerBatch bounds the work of sampling; a quiet stream has every key counted.
	samplesPerBatch = 64
	// mostSampled is the size of an observation's sample. It is taken from the last records.
	mostSampled  = 1024
	sketchKeys   = 256
	reportedKeys = 16
	// labelledShare is the least share of a key that is worth a name.
	labelledShare = 0.005
	labelRunes    = 60
)

// Sample is that of one stage on one worker. It is safe for concurrent use.
type Sample struct {
	fields record.Schema

	lock   sync.Mutex
	sketch *partitioner.Sketch
	// groups is a ring, and count how many have been put in it.
	groups []uint16
	count  int
	named  map[uint64]*namedKey
	// generation counts the records sampled since the replicas last aged.
	generation int
	// layout is the version of the one that the replicas have their seats in.
	layout uint64
}

// namedKey is a key that is common enough to be reported.
type namedKey struct {
	label    string
	replicas replicas
}

// New is given the fields of the key.
func New(fields record.Schema) *Sample {
	return &Sample{fields: fields, sketch: partitioner.NewSketch(sketchKeys), named: map[uint64]*namedKey{}}
}

// Add samples partials, whose first columns are the key, with the seats that they were routed to in a layout.
func (s *Sample) Add(keys []record.Column, hashes []uint64, seats []uint16, layout uint64) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if layout != s.layout {
		s.layout = layout
		for _, key := range s.named {
			key.replicas = replicas{}
		}
	}
	// Even steps would miss keys that come round in turn.
	gaps := 1 + 2*(len(hashes)/samplesPerBatch)
	for row := rand.IntN(gaps); row < len(hashes); row += 1 + rand.IntN(gaps) {
		hash := hashes[row]
		if group := uint16(partitioner.GroupOf(hash)); s.count < mostSampled {
			s.groups = append(s.groups, group)
		} else {
			s.groups[s.count%mostSampled] = group
		}
		s.count++
		s.sketch.Add(hash)
		if s.sketch.Share(hash) < labelledShare {
			continue
		}
		if key := s.named[hash]; key != nil {
			key.replicas.add(seats[row])
		} else if len(s.named) < sketchKeys {
			s.named[hash] = &namedKey{label: s.label(keys[:len(s.fields)], row)}
		}
	}
}

func (s *Sample) label(keys []record.Column, row int) string {
	values := make([]string, len(keys))
	for i := range keys {
		values[i] = "null"
		if !keys[i].IsNull(row) {
			value := record.Batch{Rows: 1, Columns: []record.Column{keys[i].Slice(row, row+1)}}
			line := format.NewEncoder(pipeline.Lines, s.fields[i:i+1]).Append(nil, &value)
			values[i] = string(bytes.TrimSuffix(line, []byte("\n")))
		}
	}
	return fmt.Sprintf("%.*s", labelRunes, strings.Join(values, ", "))
}

// Collect returns what has been seen since the last call.
func (s *Sample) Collect() *pipeline.KeyObservation {
	s.lock.Lock()
	defer s.lock.Unlock()
	observed := &pipeline.KeyObservation{Sample: slices.Clone(s.groups)}
	if s.generation += s.count; s.generation > replicasMemory {
		s.generation = 0
		for _, key := range s.named {
			key.replicas.age()
		}
	}
	s.groups, s.count = s.groups[:0], 0
	for hash, key := range s.named {
		if share := s.sketch.Share(hash); share >= labelledShare {
			hot := pipeline.HotKey{Hash: hash, Label: key.label, Share: share, Replicas: key.replicas.count()}
			observed.Hot = append(observed.Hot, hot)
		} else {
			delete(s.named, hash)
		}
	}
	observed.Hot = commonest(observed.Hot)
	return observed
}

func commonest(keys []pipeline.HotKey) []pipeline.HotKey {
	slices.SortFunc(keys, func(a, b pipeline.HotKey) int { return cmp.Compare(b.Share, a.Share) })
	return keys[:min(len(keys), reportedKeys)]
}

// Pool joins the key samples of several workers.
func Pool(samples []*pipeline.KeyObservation) *pipeline.KeyObservation {
	if len(samples) == 1 {
		return samples[0]
	}
	pooled := &pipeline.KeyObservation{}
	for _, sample := range samples {
		pooled.Sample = append(pooled.Sample, sample.Sample...)
	}
	for _, sample := range samples {
		for _, key := range sample.Hot {
			key.Share *= float64(len(sample.Sample)) / float64(max(len(pooled.Sample), 1))
			if at := slices.IndexFunc(pooled.Hot, func(k pipeline.HotKey) bool { return k.Hash == key.Hash }); at >= 0 {
				pooled.Hot[at].Share += key.Share
				pooled.Hot[at].Replicas = max(pooled.Hot[at].Replicas, key.Replicas)
			} else {
				pooled.Hot = append(pooled.Hot, key)
			}
		}
	}
	pooled.Hot = commonest(pooled.Hot)
	return pooled
}
