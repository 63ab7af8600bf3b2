package lone

import (
	"context"
	"fmt"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
)

// Stop has a pipeline finish what it has read, as an interrupt does. It returns when the pipeline has ended.
func (h *Host) Stop(ctx context.Context, name string) (view.Outcome, error) {
	if member, grouped := h.store.Member(name); grouped {
		if err := h.stopMembers(ctx, member); err != nil {
			return view.Outcome{}, err
		}
		status, err := h.Status(ctx, name)
		return view.Outcome{Message: fmt.Sprintf("%s is %s", name, status.State), Warning: status.Problem}, err
	}
	e, err := h.find(name)
	if err != nil {
		return view.Outcome{}, err
	}
	if phase, _ := e.state(); phase == raftstore.Running {
		if record, _ := h.store.Pipeline(name); !e.spec.Endless() && record.ID == "" {
			return view.Outcome{}, view.Conflict(
				"%q reads input that ends and takes no checkpoints, so a stop would leave half a result: press Ctrl-C where it runs", name)
		}
		e.job.Stop()
	}
	select {
	case <-e.ended:
		return view.Outcome{Message: fmt.Sprintf("%s is %s", name, e.phase), Warning: e.problem}, nil
	case <-ctx.Done():
		return view.Outcome{}, ctx.Err()
	}
}

// Rescale pins the stage that holds a step for the rest of the run, or with no tasks hands it back to ALPS.
// It returns when the state has reached its new owners.
func (h *Host) Rescale(ctx context.Context, name string, rescaling view.Rescaling) (view.Outcome, error) {
	if err := h.lift(ctx, name, rescaling); err != nil {
		return view.Outcome{}, err
	}
	e, advisor, err := h.managed(ctx, name)
	if err != nil {
		return view.Outcome{}, err
	}
	if spec := advisor.Spec(); spec.Flink != nil && spec.Advise {
		return view.Outcome{}, view.Conflict("%q only advises, and changes nothing in Flink: rescale the job there", name)
	}
	pin, err := rescaling.Pin(advisor.Spec(), h.store.Now())
	if err != nil {
		return view.Outcome{}, err
	}
	ended := view.Conflict("%q has ended, so it cannot be rescaled: run it again", name)
	if phase, _ := e.state(); phase != raftstore.Running {
		return view.Outcome{}, ended
	}
	epoch, err := advisor.Pin(ctx, pin)
	if err == nil && !e.await(ctx, func() bool { return advisor.Settled() >= epoch }) {
		err = ended
	}
	return view.Outcome{Message: pin.String()}, err
}

// Freeze keeps the controller from scaling any pipeline of the run.
func (h *Host) Freeze(ctx context.Context, expiry view.Expiry) (view.Outcome, error) {
	freeze, err := expiry.Freeze(h.store.Now())
	if err != nil {
		return view.Outcome{}, err
	}
	return view.Frozen(freeze), h.store.SetFreeze(ctx, freeze)
}

// Unfreeze ends a freeze, if there is one.
func (h *Host) Unfreeze(ctx context.Context) (view.Outcome, error) {
	return view.Frozen(raftstore.Freeze{}), h.store.SetFreeze(ctx, raftstore.Freeze{})
}
