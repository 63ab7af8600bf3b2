package cluster

import (
	"context"

	"github.com/tsalps/tsalps/controller/view"
)

// The states of workers.
const stateReady, stateDraining, stateDrained, stateLost = "ready", "draining", "drained", "lost"

// Members lists the servers and workers. Those that are lost stay until they return or are removed.
func (c *Controller) Members(ctx context.Context) (view.Members, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (view.Members, error) {
		members := view.Members{
			Leader: l.store.Self().Name, Servers: l.servers.Statuses(ctx), Workers: l.workers(), Wanted: l.keeper.Report(),
			Store: l.store.Settings().Store, Freeze: l.freeze(), Warning: l.costWarning(),
			Trials: l.trials.Statuses(), TrialRoom: l.trialRoom(),
		}
		for _, keeper := range l.flinkKeepers {
			members.TaskManagers = append(members.TaskManagers, keeper.Report())
		}
		return members, nil
	})
}

// Census returns how many workers are wanted, and how many are in each state. It asks nobody, and only the leader knows.
func (c *Controller) Census() (wanted int, byState map[string]int, leading bool) {
	l := c.leader.Load()
	if l == nil {
		return 0, nil, false
	}
	byState = map[string]int{stateReady: 0, stateDraining: 0, stateDrained: 0, stateLost: 0}
	for _, worker := range l.workers() {
		byState[worker.State]++
	}
	return l.keeper.Report().Count, byState, true
}

func (l *leader) workers() []view.WorkerStatus {
	statuses := []view.WorkerStatus{}
	for _, w := range l.roster.fleet().Workers {
		status := view.WorkerStatus{
			Name: w.Name, Address: w.Address, Zone: w.Zone, Rack: w.Rack, State: stateReady,
			Slots: w.Slots, Tasks: w.Tasks, Cores: w.Cores,
		}
		switch {
		case w.Lost:
			status.State = stateLost
		case w.Draining && w.Needed:
			status.State = stateDraining
		case w.Draining:
			status.State = stateDrained
		}
		statuses = append(statuses, status)
	}
	return statuses
}

// Remove takes the server of a name out of the Raft group, and forgets the worker of that name if it is lost.
// A leader that is asked to remove itself hands over, and gives a *NotLeaderError so that its successor is asked.
func (c *Controller) Remove(ctx context.Context, name string) (view.Outcome, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (view.Outcome, error) {
		serves, err := l.servers.Remove(ctx, name)
		if err != nil {
			return view.Outcome{}, err
		}
		outcome := view.Outcome{Message: name + " is removed"}
		l.roster.probe(ctx, name)
		err = l.exclusively(func() error {
			switch worker, works := l.roster.fleet().Find(name); {
			case works && worker.Lost:
				return l.forgetWorker(ctx, name)
			case works && serves:
				outcome.Warning = "its worker still runs: drain it, stop the process, and remove it again"
			case works:
				return view.Conflict("the worker %s still runs, and would join again: drain it and stop its process first", name)
			case !serves:
				return view.NotFound("there is no server or worker %q: tsalps cluster members shows those that there are", name)
			}
			return nil
		})
		return outcome, err
	})
}
