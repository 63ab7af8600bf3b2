package lone

import (
	"context"
	"fmt"
	"slices"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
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
	if stuck := e.stuckWrite(); stuck != "" {
		return view.Outcome{}, view.Conflict("%q cannot be rescaled while %s", name, stuck)
	}
	outcome := view.Outcome{Message: pin.String()}
	epoch, err := advisor.Pin(ctx, pin)
	if err == nil && !e.await(ctx, func() bool {
		if stuck := e.stuckWrite(); stuck != "" {
			outcome.Warning = "the change is held up while " + stuck
		}
		return outcome.Warning != "" || advisor.Settled() >= epoch
	}) {
		err = ended
	}
	return outcome, err
}

// stuckWrite tells of a sink that is in trouble, if there is one. No change of plan gets past it.
func (e *entry) stuckWrite() string {
	for _, trouble := range e.job.Troubles() {
		reads := func(step *pipeline.Step) bool {
			_, writes := step.Operation.(*pipeline.Write)
			return step.Name == trouble.Step && !writes
		}
		if !slices.ContainsFunc(e.spec.Steps, reads) {
			return fmt.Sprintf("step %s cannot write: %s", trouble.Step, trouble.Cause)
		}
	}
	return ""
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
