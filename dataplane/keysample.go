package dataplane

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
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
	sketchKeys      = 256
	reportedKeys    = 16
	// labelledShare is the least share of a key that is worth a name.
	labelledShare = 0.005
	labelRunes    = 60
)

// keySample describes to the controller the keys that senders route to a stage.
type keySample struct {
	fields record.Schema

	lock   sync.Mutex
	sketch *partitioner.Sketch
	groups []uint32
	labels map[uint64]string
}

func newKeySample(fields record.Schema) *keySample {
	return &keySample{fields: fields, sketch: partitioner.NewSketch(sketchKeys), labels: map[uint64]string{}}
}

// add samples partials, whose first columns are the key.
func (s *keySample) add(keys []record.Column, hashes []uint64) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.groups == nil {
		s.groups = make([]uint32, pipeline.KeyGroups)
	}
	// Even steps would miss keys that come round in turn.
	gaps := 1 + 2*(len(hashes)/samplesPerBatch)
	for row := rand.IntN(gaps); row < len(hashes); row += 1 + rand.IntN(gaps) {
		hash := hashes[row]
		s.groups[partitioner.GroupOf(hash)]++
		s.sketch.Add(hash)
		if len(s.labels) < sketchKeys && s.sketch.Share(hash) >= labelledShare && s.labels[hash] == "" {
			s.labels[hash] = s.label(keys[:len(s.fields)], row)
		}
	}
}

func (s *keySample) label(keys []record.Column, row int) string {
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

func (s *keySample) collect() *pipeline.KeyObservation {
	s.lock.Lock()
	defer s.lock.Unlock()
	observed := &pipeline.KeyObservation{Groups: s.groups}
	s.groups = nil
	for _, hot := range s.sketch.Top(reportedKeys) {
		if label, ok := s.labels[hot.Hash]; ok {
			observed.Hot = append(observed.Hot, pipeline.HotKey{Hash: hot.Hash, Label: label, Share: hot.Share})
		}
	}
	maps.DeleteFunc(s.labels, func(hash uint64, _ string) bool { return s.sketch.Share(hash) < labelledShare })
	return observed
}
