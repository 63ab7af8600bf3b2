package cluster

import (
	"context"
	"errors"
	"fmt"

	"github.com/tsalps/tsalps/controller/cluster/health"
	"github.com/tsalps/tsalps/controller/cluster/spare"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

func (l *leader) register(ctx context.Context, worker transport.Worker) (transport.Cluster, error) {
	silent := l.roster.probe(ctx, worker.Name)
	refusal, err := l.enlist(ctx, worker)
	// A pod comes back at another address, and the old one may be silent. A refusal would end it, where an error has it ask again.
	if refusal != "" && silent[worker.Name] {
		return transport.Cluster{}, fmt.Errorf("it is not known yet whether the earlier %s has ended", worker.Name)
	}
	if refusal == "" && err == nil {
		err = l.overtake(ctx, l.roster.heardBy(worker.Name))
	}
	return transport.Cluster{Servers: l.store.Addresses(), Refusal: refusal}, err
}

// overtake dates the roll after one that a worker has heard, since it would ignore every order until then.
// That roll was lost with a quorum, and came from a leader whose clock was ahead.
func (l *leader) overtake(ctx context.Context, heard uint64) error {
	if heard <= l.roster.roll.Index() {
		return nil
	}
	return l.exclusively(func() error {
		err := l.store.AdvanceTo(ctx, heard+1)
		if err == nil {
			l.roster.roll.Redate(heard + 1)
		}
		return err
	})
}

// enlist adds a worker's process, or says why it may not join.
func (l *leader) enlist(ctx context.Context, worker transport.Worker) (refusal string, err error) {
	if worker.Name == "" || worker.Slots < 1 {
		return "a worker needs a name and at least one slot", nil
	}
	err = l.exclusively(func() error {
		switch known, found := l.roster.fleet().Find(worker.Name); {
		case found && known.Worker == worker:
			return nil
		case found && !known.Lost && known.Misses == 0 && known.Address != worker.Address:
			refusal = fmt.Sprintf("a worker named %q is running at %s: choose another --name", worker.Name, known.Address)
			return nil
		}
		record := raftstore.Worker{Worker: worker}
		if err := l.store.PutWorker(ctx, record); err != nil {
			return err
		}
		l.log.Info("a worker joined", "worker", worker.Name, "address", worker.Address, "slots", worker.Slots)
		l.roster.admit(record, health.State{Heard: true})
		l.changed.raise()
		return nil
	})
	return refusal, err
}

func (l *leader) commit(ctx context.Context, commitment transport.Commitment) (transport.Verdict, error) {
	commit := l.store.CommitCheckpoint
	if len(commitment.Lifted) > 0 || commitment.Absorbed.Pipeline != "" {
		commit = l.commitMoves
	} else if spare.IsTrial(commitment.Pipeline) {
		commit = l.trials.Commit
	}
	err := commit(ctx, commitment)
	if errors.Is(err, raftstore.ErrStale) {
		return transport.Verdict{Stale: true}, nil
	}
	return transport.Verdict{}, err
}

// Drain returns once no pipeline needs a worker. It gets no more tasks until its process starts again.
func (c *Controller) Drain(ctx context.Context, name string) (view.Outcome, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (view.Outcome, error) {
		l.roster.probe(ctx)
		if err := l.exclusively(func() error {
			workers := l.roster.fleet()
			worker, err := workers.LookUp(name)
			if err == nil && !worker.Draining {
				err = workers.CheckDrain(name)
			}
			// The drain of a spare worker becomes the user's, and is no longer called off.
			if err != nil || worker.Draining && !worker.Spare {
				return err
			}
			return l.setDrain(ctx, raftstore.Worker{Worker: worker.Worker, Draining: true})
		}); err != nil {
			return view.Outcome{}, err
		}
		return view.Outcome{Message: name + " is drained, and can be stopped"}, l.await(ctx, func() (bool, error) {
			if !l.store.Worker(name).Draining {
				return false, fmt.Errorf("%s was started again or removed before it was drained", name)
			}
			worker, _ := l.roster.fleet().Find(name)
			return !worker.Needed, nil
		})
	})
}

// setDrain commits whether a worker drains. The caller holds changing, as for forgetWorker.
func (l *leader) setDrain(ctx context.Context, worker raftstore.Worker) error {
	if err := l.store.PutWorker(ctx, worker); err != nil {
		return err
	}
	l.roster.setDrain(worker)
	l.changed.raise()
	return nil
}

func (l *leader) forgetWorker(ctx context.Context, name string) error {
	if err := l.store.RemoveWorker(ctx, name); err != nil {
		return err
	}
	l.roster.remove(name)
	return nil
}
