package lone

import (
	"context"
	"io"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
)

// native is a Job whose records pass through this process, as those of one on Flink do not.
type native interface {
	Sample(ctx context.Context, step, after string) (pipeline.Sample, error)
	// LastRejects returns JSON lines, the oldest first.
	LastRejects() []byte
}

// Sample returns some of the records that have passed a step since the sample whose Next is after.
func (h *Host) Sample(ctx context.Context, name, step, after string) (sample pipeline.Sample, err error) {
	member, err := h.Sampled(name, step)
	if err != nil {
		return sample, err
	}
	e, err := h.find(name)
	if member != nil {
		var job *Group
		if job, _, err = h.groupOf(member); err == nil {
			sample, err = job.SampleMember(ctx, member.Number, step, after)
		}
	} else if err == nil {
		sample, err = e.job.(native).Sample(ctx, step, after)
	}
	if err != nil {
		return sample, view.NotSampled(name, err)
	}
	return sample, nil
}

// RecentRejects returns the last records that a pipeline has rejected in this run.
func (h *Host) RecentRejects(_ context.Context, name string) (view.Rejects, error) {
	page := view.Rejects{Recent: []view.Reject{}}
	jobName, member := h.JobOf(name)
	e, err := h.find(jobName)
	if err != nil {
		return page, err
	}
	var lines []byte
	if job, grouped := e.job.(*Group); grouped && member != nil {
		lines, err = job.LastRejectsOf(member.Definition)
	} else if job, ours := e.job.(native); ours {
		lines = job.LastRejects()
	} else {
		page.Note = view.RejectsOnFlink(name).Error()
	}
	if err == nil {
		err = page.AddEarlier(lines)
	}
	return page, err
}

// Rejects refuses, since a run has no store that would keep them all.
func (h *Host) Rejects(_ context.Context, name string, _ io.Writer) error {
	job, member := h.JobOf(name)
	if _, err := h.find(job); err != nil {
		return err
	}
	files := name + ".rejects.jsonl"
	if member != nil {
		files += " and, if they concern many, to " + job + ".rejects.jsonl"
	}
	return view.Conflict("a run writes its rejects where its file says, or else to %s: read them there", files)
}
