package flink

import (
	"maps"
	"reflect"
	"slices"

	"github.com/tsalps/tsalps/controller/flink/submit"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// launched returns a pipeline with a new attempt, which gives any rival another chance to be gone. Steps get the id of their
// job here, before it is submitted, so that it cannot be twice. They keep one whose job may still run, as after a restore.
func launched(record raftstore.Pipeline, spec *pipeline.Spec) raftstore.Pipeline {
	record.Attempt, record.Lead, record.Phase = record.Attempt+1, raftstore.FlinkLead, raftstore.Pending
	record.Settled, record.Owed, record.Problem, record.Plan.Settings = record.Plan.Epoch, nil, "", spec.Settings
	if record.Flink.Rival != "" {
		record.Flink.Rival, record.Flink.Shape = "", record.Flink.Shape+1
	}
	switch {
	case spec.Adopts():
		record.Began = record.Revision
	case record.Flink.ID == "":
		record.Began, record.Flink.ID, record.Flink.Query = record.Revision, submit.NewID(), spec.Query()
	default:
		record.Retiring = record.Began != record.Revision
	}
	return record
}

// attached returns a pipeline that follows a job as it was found. A change that an earlier leader began for that job goes on.
func attached(record raftstore.Pipeline, job *Job) raftstore.Pipeline {
	stages, sameGraph := job.Plan().Stages, reflect.DeepEqual(record.Flink.Vertices, job.vertices)
	resumes := record.Flink.ID == job.seen.ID && record.Settled < record.Plan.Epoch && !job.spec.Advise
	if !sameGraph || !resumes && !reflect.DeepEqual(record.Plan.Stages, stages) {
		record = Replanned(record, stages)
		record.Settled, record.Owed = record.Plan.Epoch, job.owed
	}
	if !sameGraph {
		record.Flink.Vertices, record.Flink.Shape = job.vertices, record.Flink.Shape+1
	}
	record.Flink.ID, record.Phase, record.Problem = job.seen.ID, raftstore.Running, ""
	return pinsWithin(record, job.spec)
}

// pinsWithin returns a pipeline with the pins of the stages that it still has, within their present bounds.
func pinsWithin(record raftstore.Pipeline, spec *pipeline.Spec) raftstore.Pipeline {
	pins, until := maps.Clone(record.Pins), maps.Clone(record.PinsUntil)
	for name, tasks := range record.Pins {
		if i := slices.IndexFunc(spec.Stages, func(stage *pipeline.Stage) bool { return stage.Name == name }); i >= 0 {
			pins[name] = spec.Stages[i].Parallelism.Clamp(tasks)
		} else {
			delete(pins, name)
			delete(until, name)
		}
	}
	record.Pins, record.PinsUntil = pins, until
	return record
}

// savedAt returns a pipeline whose live job has a new savepoint or checkpoint, unless path is empty.
func savedAt(record raftstore.Pipeline, path string) raftstore.Pipeline {
	if path != "" && path != record.Flink.Savepoint {
		record.Flink.Savepoint, record.Flink.MayLoseState = path, record.Flink.MayLoseState && record.Began != record.Revision
	}
	return record
}

// Replanned returns a pipeline on Flink with its next plan.
func Replanned(record raftstore.Pipeline, stages []pipeline.StagePlan) raftstore.Pipeline {
	record.Plan = pipeline.Plan{Epoch: record.Plan.Epoch + 1, Stages: stages, Settings: record.Plan.Settings}
	return record
}

// pinned returns the plan that the pins call for, or nil if Flink has been asked for that.
// A job that comes back may have any sizes.
func pinned(record raftstore.Pipeline) (stages []pipeline.StagePlan) {
	for i, stage := range record.Plan.Stages {
		if tasks := record.Pins[stage.Name]; tasks > 0 && tasks != stage.Parallelism && tasks != record.Owed[stage.Name] {
			if stages == nil {
				stages = slices.Clone(record.Plan.Stages)
			}
			stages[i].Parallelism = tasks
		}
	}
	return stages
}
