package lone

import (
	"context"
	"time"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline/label"
	"github.com/tsalps/tsalps/raftstore"
)

// groupOf returns the job that runs a member, and how that is doing.
func (h *Host) groupOf(member *raftstore.Member) (*Group, raftstore.Phase, error) {
	if e, err := h.find(member.Group); err == nil {
		if job, grouped := e.job.(*Group); grouped {
			phase, _ := e.state()
			return job, phase, nil
		}
	}
	return nil, "", view.NoPlan(member.Name())
}

// stopMembers stops some of one group.
func (h *Host) stopMembers(ctx context.Context, members ...*raftstore.Member) error {
	job, phase, err := h.groupOf(members[0])
	if err != nil || phase != raftstore.Running {
		return err
	}
	return job.stopMembers(ctx, members)
}

// lift has a pipeline run as a job of its own, if it does not.
func (h *Host) lift(ctx context.Context, name string, rescaling view.Rescaling) error {
	member, grouped := h.store.Member(name)
	if !grouped {
		return nil
	}
	spec, err := member.Latest().Parse()
	if err != nil {
		return err
	}
	if _, err := rescaling.Pin(spec, time.Now()); err != nil {
		return err
	}
	job, _, err := h.groupOf(member)
	if err != nil {
		return err
	}
	return job.lift(ctx, name)
}

// StopAll stops the pipelines that a selector matches.
func (h *Host) StopAll(ctx context.Context, selector label.Selector) (view.Outcome, error) {
	count, byGroup := 0, map[string][]*raftstore.Member{}
	for member := range h.store.Members("") {
		if selector.Matches(member.Labels) {
			count, byGroup[member.Group] = count+1, append(byGroup[member.Group], member)
		}
	}
	for _, members := range byGroup {
		if err := h.stopMembers(ctx, members...); err != nil {
			return view.Outcome{}, err
		}
	}
	for _, e := range h.all() {
		if !e.spec.Group && selector.Matches(e.spec.Labels) {
			if _, err := h.Stop(ctx, e.spec.Name); err != nil {
				return view.Outcome{}, err
			}
			count++
		}
	}
	return view.AllAre(count, "stopped")
}
