package cluster

import (
	"context"
	"encoding/json"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

// Sample returns some of the records that have passed a step since the sample whose Next is after.
func (c *Controller) Sample(ctx context.Context, name, step, after string) (pipeline.Sample, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (none pipeline.Sample, err error) {
		member, err := l.directory.Sampled(name, step)
		if err != nil {
			return none, err
		}
		asked, job := transport.Sampling{Step: step, After: after}, name
		if member != nil {
			asked.Member, job = member.Number, member.Group
		}
		record, _ := l.store.Pipeline(job)
		asked.Job = jobOf(&record)
		sample, err := askLead(ctx, l, record, over(l.node, transport.Sample), asked)
		if err != nil {
			return none, view.NotSampled(name, err)
		}
		sample.Records = append([]json.RawMessage{}, sample.Records...) // An empty list arrives as none.
		return sample, nil
	})
}
