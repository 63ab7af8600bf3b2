package cluster

import (
	"sync"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler/placement"
	"github.com/tsalps/tsalps/transport"
)

// sightings is what a tender knows beyond the log and shares with requests.
type sightings struct {
	sync.Mutex
	// spec is that of revision.
	spec     *pipeline.Spec
	revision uint64

	measurements placement.Measurements
	glance
}

// glance is the latest news of a pipeline. Its slices are never changed.
type glance struct {
	attempt uint64
	problem string
	records pipeline.RecordCounts
	restore pipeline.Restore
	stages  []pipeline.StageObservation
	// wanted has the size that ALPS would give each stage that lacks slots.
	wanted map[string]int
}

// parse returns the spec of a record. It is the same pointer for as long as the revision is.
func (t *tender) parse(record raftstore.Pipeline) (*pipeline.Spec, error) {
	t.seen.Lock()
	defer t.seen.Unlock()
	if t.seen.revision == record.Revision {
		return t.seen.spec, nil
	}
	spec, err := record.Definition.Parse()
	if err == nil && record.Revision > t.seen.revision {
		t.seen.spec, t.seen.revision = spec, record.Revision
	}
	return spec, err
}

func (s *sightings) note(record raftstore.Pipeline, report *transport.Report) {
	s.Lock()
	defer s.Unlock()
	observation := &report.Observation
	s.attempt, s.problem = record.Attempt, ""
	s.records, s.restore, s.stages = observation.Records, observation.Restore, observation.Stages
	if report.State != transport.Running {
		return // Why an attempt ended goes in the log.
	}
	if s.problem = report.Problem; observation.Epoch == record.Plan.Epoch {
		s.measurements.Observe(record.Plan, *observation)
	}
}

func (s *sightings) complain(problem string) {
	s.Lock()
	defer s.Unlock()
	s.problem = problem
}

func (s *sightings) wish(wanted map[string]int) {
	s.Lock()
	defer s.Unlock()
	s.wanted = wanted
}

func (s *sightings) latest() glance {
	s.Lock()
	defer s.Unlock()
	return s.glance
}
