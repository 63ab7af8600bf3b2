package lone

import (
	"context"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/history"
	"github.com/tsalps/tsalps/controller/view"
)

// sketch gathers what a pipeline's summary needs. Its advisor is nil until it has a plan.
func (h *Host) sketch(e *entry) (*view.Picture, *controller.Advisor) {
	record, _ := h.store.Pipeline(e.spec.Name)
	record.Definition.Name, record.Revision, record.Lead, record.Group = e.spec.Name, 1, "", e.spec.Group
	// No checkpoint may stand in for the counts of a run that has ended.
	record.Checkpoint.Records = e.job.Records()
	record.Phase, record.Problem = e.state()
	picture := &view.Picture{At: time.Now(), Spec: e.spec, Record: record, Seen: view.EngineNews{
		Attempt: record.Attempt, Troubles: e.job.Troubles(), Warnings: e.job.Warnings(),
	}}
	advisor := e.control.Managing(e.spec.Name)
	if advisor != nil {
		picture.Spec = advisor.Spec()
		advisor.Sketch(picture)
		picture.Record.Settled = advisor.Settled()
	}
	if freeze := h.store.Freeze(); freeze.Holds(picture.At) {
		picture.Freeze = &freeze
	}
	return picture, advisor
}

// jobs implements directory.Jobs.
type jobs struct{ *Host }

func (j jobs) Names() (names []string) {
	for _, e := range j.all() {
		names = append(names, e.spec.Name)
	}
	return names
}

func (j jobs) Sketch(name string) (*view.Picture, *controller.Advisor, error) {
	e, err := j.find(name)
	if err != nil {
		return nil, nil, err
	}
	picture, advisor := j.sketch(e)
	return picture, advisor, nil
}

func (j jobs) Figures(_ context.Context, name string, numbers []uint64) []view.Figures {
	if group := j.group(name); group != nil {
		return group.Members(numbers)
	}
	return nil
}

// awaitPlan gives a pipeline that has only just started the time to get its advisor.
func (h *Host) awaitPlan(ctx context.Context, name string) error {
	job, _ := h.JobOf(name)
	_, _, err := h.managed(ctx, job)
	return err
}

// Timeline goes back by span, or with 0 to the start of the run.
func (h *Host) Timeline(ctx context.Context, name string, span time.Duration) (view.Timeline, error) {
	if err := h.awaitPlan(ctx, name); err != nil {
		return view.Timeline{}, err
	}
	return h.Directory.Timeline(name, span)
}

// History returns the arrivals that a pipeline has seen, or been told of.
func (h *Host) History(ctx context.Context, name string) (history.History, error) {
	if err := h.awaitPlan(ctx, name); err != nil {
		return history.History{}, err
	}
	return h.Directory.History(name)
}
