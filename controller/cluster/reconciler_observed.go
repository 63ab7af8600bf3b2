package cluster

import (
	"sync"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/flink"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler/placement"
	"github.com/tsalps/tsalps/transport"
)

// observed is what a reconciler knows beyond the log and shares with requests.
type observed struct {
	sync.Mutex
	// spec is that of revision, and advisor is for that spec. It outlasts edits and recoveries.
	spec     *pipeline.Spec
	advisor  *controller.Advisor
	revision uint64
	// shape is that of the job on Flink that spec is for.
	shape uint64

	measurements placement.Measurements
	view.EngineNews
	counts lastCounts
}

// parse returns the spec of a record. It is the same pointer for as long as the revision and any job's shape are.
func (r *reconciler) parse(record raftstore.Pipeline) (*pipeline.Spec, error) {
	r.seen.Lock()
	defer r.seen.Unlock()
	if r.seen.revision == record.Revision && r.seen.shape == record.Flink.Shape {
		return r.seen.spec, nil
	}
	spec, err := r.parser.parse(record.Definition)
	if err == nil && spec.Flink != nil {
		spec = flink.SpecOf(spec, &record)
	}
	if err != nil || record.Revision < r.seen.revision || record.Flink.Shape < r.seen.shape {
		return spec, err
	}
	if r.seen.spec, r.seen.revision, r.seen.shape = spec, record.Revision, record.Flink.Shape; r.seen.advisor == nil {
		r.seen.advisor = r.loop.Advisor(spec)
	} else {
		r.seen.advisor.Revise(spec)
	}
	return spec, nil
}

// advisorOf returns the spec of a record and the pipeline's advisor.
func (r *reconciler) advisorOf(record raftstore.Pipeline) (*pipeline.Spec, *controller.Advisor, error) {
	spec, err := r.parse(record)
	return spec, r.seen.knownAdvisor(), err
}

// knownAdvisor returns nil until a spec has been parsed.
func (s *observed) knownAdvisor() *controller.Advisor {
	s.Lock()
	defer s.Unlock()
	return s.advisor
}

func (s *observed) note(record raftstore.Pipeline, report *transport.Report) {
	s.Lock()
	defer s.Unlock()
	observation := &report.Observation
	s.EngineNews = view.EngineNews{
		Attempt: record.Attempt, Records: observation.Records, Restore: observation.Restore,
		Troubles: observation.Troubles, Warnings: report.Warnings,
	}
	if report.State != transport.Running {
		return // Why an attempt ended goes in the log.
	}
	if s.Problem = report.Problem; observation.Epoch == record.Plan.Epoch {
		s.measurements.Observe(record.Plan, *observation)
	}
}

func (s *observed) complain(problem string) {
	s.Lock()
	defer s.Unlock()
	s.Problem = problem
}

// miss notes that the lead of an attempt did not answer.
func (s *observed) miss(attempt uint64, problem string) {
	s.Lock()
	defer s.Unlock()
	if s.Attempt != attempt {
		s.EngineNews = view.EngineNews{Attempt: attempt}
	}
	s.Problem, s.Silent = problem, true
}

func (s *observed) latest() view.EngineNews {
	s.Lock()
	defer s.Unlock()
	return s.EngineNews
}

func (s *observed) cores() map[string]float64 {
	s.Lock()
	defer s.Unlock()
	return s.measurements.Cores()
}
