package dataplane

import (
	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/filesink"
	"github.com/tsalps/tsalps/dataplane/driver"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/dataplane/rejects"
	"github.com/tsalps/tsalps/pipeline"
)

func (j *Job) openRejects(resume connector.Resume, options Options) (connector.Sink, error) {
	url, envelope := rejects.URL(j.spec), format.NewEnvelope(&pipeline.Write{Format: pipeline.JSON}, nil)
	create := func() (connector.Sink, error) { return filesink.Create(url, envelope, file.Replace, resume) }
	switch rejection := j.spec.Rejection; {
	case rejection.Action == pipeline.Skip || rejection.Action == pipeline.Halt:
		return rejects.Unkept(rejection.Action), nil
	case rejection.ByMember:
		return j.openMemberRejects(resume)
	case rejection.Place != nil:
		output, err := j.environment(options).OpenSink(j.salvaging(), driver.Output{
			Write: rejection.Place, Key: "rejects", Resume: resume, Existing: options.Existing,
		})
		return rejects.AsMessages(rejection.Place, output), err
	case j.host != nil:
		return j.openStoredRejects(resume.State)
	case j.group != nil:
		return j.openMemberRejects(resume)
	case resume.State != nil:
		return create()
	default:
		return rejects.Lazy(create), rejects.SetAside(url)
	}
}

func (j *Job) openStoredRejects(state []byte) (connector.Sink, error) {
	name := func(format string, args ...any) string { return checkpoint.BlobName(j.id, format, args...) }
	owner := rejects.Owner{Pipeline: j.id.Pipeline, Store: j.store, BlobName: name, Insist: j.insist}
	stored, err := rejects.OpenStored(j.running, owner, state)
	if err != nil {
		return nil, checkpoint.Outage(err)
	}
	return stored, nil
}
