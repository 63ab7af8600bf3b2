package cluster

import (
	"context"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// Freeze keeps the controller from scaling any pipeline. Once it has returned, no decision of ALPS is committed as a plan.
func (c *Controller) Freeze(ctx context.Context, expiry view.Expiry) (view.Outcome, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (view.Outcome, error) {
		freeze, err := expiry.Freeze(l.store.Now())
		if err != nil {
			return view.Outcome{}, err
		}
		return l.setFreeze(ctx, freeze)
	})
}

// Unfreeze ends a freeze, if there is one.
func (c *Controller) Unfreeze(ctx context.Context) (view.Outcome, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (view.Outcome, error) {
		return l.setFreeze(ctx, raftstore.Freeze{})
	})
}

func (l *leader) setFreeze(ctx context.Context, freeze raftstore.Freeze) (view.Outcome, error) {
	outcome := view.Frozen(freeze)
	return outcome, l.exclusively(func() error {
		err := l.store.SetFreeze(ctx, freeze)
		if err == nil {
			l.log.Info(outcome.Message)
		}
		return err
	})
}

// freeze returns the freeze that is in force, or nil.
func (l *leader) freeze() *raftstore.Freeze {
	if freeze := l.store.Freeze(); freeze.Holds(l.store.Now()) {
		return new(freeze)
	}
	return nil
}

// handsOff reports whether only failures and the user may change a pipeline's plan.
func (l *leader) handsOff(spec *pipeline.Spec) bool { return spec.Advise || l.freeze() != nil }
