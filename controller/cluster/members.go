package cluster

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
)

// The states of servers and workers.
const (
	stateLeader, stateFollower, stateJoining = "leader", "follower", "joining"
	stateReady, stateDraining, stateDrained  = "ready", "draining", "drained"
	stateLost                                = "lost"
)

// Members lists the servers and workers. Those that are lost stay until they return or are removed.
func (c *Controller) Members(ctx context.Context) (view.Members, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (view.Members, error) {
		members := view.Members{
			Leader: l.store.Self().Name, Servers: l.servers(ctx), Workers: l.workers(), Wanted: l.keeper.Report(),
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
	for _, w := range l.roster.fleet().workers {
		status := view.WorkerStatus{
			Name: w.Name, Address: w.Address, Zone: w.Zone, Rack: w.Rack, State: stateReady,
			Slots: w.Slots, Tasks: w.tasks, Cores: w.Cores,
		}
		switch {
		case w.Lost:
			status.State = stateLost
		case w.draining && w.needed:
			status.State = stateDraining
		case w.draining:
			status.State = stateDrained
		}
		statuses = append(statuses, status)
	}
	return statuses
}

func (l *leader) servers(ctx context.Context) []view.ServerStatus {
	servers := l.store.Servers()
	statuses := make([]view.ServerStatus, len(servers))
	var calls sync.WaitGroup
	for i, server := range servers {
		calls.Go(func() {
			statuses[i] = view.ServerStatus{Name: server.Name, Address: server.Address, State: stateFollower}
			switch {
			case server.ID == l.store.Self().ID:
				statuses[i].State = stateLeader
			case !l.answers(ctx, server):
				statuses[i].State = stateLost
			case !server.Voter:
				statuses[i].State = stateJoining
			}
		})
	}
	calls.Wait()
	slices.SortFunc(statuses, func(a, b view.ServerStatus) int { return strings.Compare(a.Name, b.Name) })
	return statuses
}

// Remove takes the server of a name out of the Raft group, and forgets the worker of that name if it is lost.
// A leader that is asked to remove itself hands over, and gives a *NotLeaderError so that its successor is asked.
func (c *Controller) Remove(ctx context.Context, name string) (view.Outcome, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (view.Outcome, error) {
		l.enrolling.Lock()
		defer l.enrolling.Unlock()
		outcome := view.Outcome{Message: name + " is removed"}
		server, serves := l.findServer(name)
		if serves {
			if err := l.removeServer(ctx, server); err != nil {
				return view.Outcome{}, err
			}
		}
		l.roster.probe(ctx, name)
		err := l.exclusively(func() error {
			switch worker, works := l.roster.fleet().find(name); {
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

func (l *leader) removeServer(ctx context.Context, leaving raftstore.Server) error {
	voters, running := 0, 0
	for _, server := range l.store.Servers() {
		if server.Voter && server.ID != leaving.ID {
			if voters++; l.answers(ctx, server) {
				running++
			}
		}
	}
	switch {
	case voters == 0:
		return view.Conflict("%s is the last server: a cluster needs one", leaving.Name)
	case 2*running <= voters:
		return view.Conflict("without %s, the %d of %d servers that run would be no majority: remove the lost ones first",
			leaving.Name, running, voters)
	case leaving.ID != l.store.Self().ID:
		return l.store.Expel(leaving)
	case l.store.Resign():
		return raftstore.ErrNotLeader
	default:
		return view.Conflict("%s leads, and no other server would take over: try again", leaving.Name)
	}
}
