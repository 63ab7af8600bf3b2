package dataplane

import (
	"context"
	"maps"
	"slices"

	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

// roster says where all the tasks of a job are. It never changes; a new plan brings a new one.
type roster struct {
	Lead    string
	Workers map[string]transport.Worker
	// Round is the one in which new tasks start.
	Round uint64
	// Stages matches part.stages.
	Stages []seating
	// Settings are those of the plan, beneath the file's.
	Settings pipeline.Settings
}

// seating is a stage's part of a roster.
type seating struct {
	// Version changes when senders have to route differently.
	Version      uint64
	Seats        []seat
	Partitioning pipeline.Partitioning
	// Owners gives the seat that each key group is routed to, and Holding the task that has its state.
	Owners  partitioner.Owners
	Holding *holding
	// Retired tasks get nothing new, but may have mail, state or a journal left.
	Retired []seat
}

type seat struct {
	Task   taskID
	Worker string
}

func (s *seating) everyone() []seat { return slices.Concat(s.Seats, s.Retired) }

func (r *roster) hasRetired() bool {
	return slices.ContainsFunc(r.Stages, func(s seating) bool { return len(s.Retired) > 0 })
}

// layout is a seating as a sender uses it.
type layout struct {
	seating
	tasks   []recipient
	workers map[string]transport.Worker
	lead    transport.Worker
}

// prepare makes the tasks and links that a roster adds, so that other workers may start to send to them.
func (p *part) prepare(ctx context.Context, next *roster) (transport.Empty, error) {
	if err := p.linkCode(next); err != nil {
		return transport.Empty{}, err
	}
	if err := p.loadTables(ctx, next); err != nil {
		return transport.Empty{}, err
	}
	links := maps.Clone(p.links)
	for _, name := range slices.Sorted(maps.Keys(next.Workers)) {
		if name != p.worker && links[name] == nil {
			conn, err := p.host.dial(ctx, next.Workers[name].Address, greeting{Job: p.id, Leads: p.worker == next.Lead})
			if err != nil {
				return transport.Empty{}, &transport.Interruption{Worker: name, Cause: err}
			}
			links[name] = newLink(p, name, conn)
		}
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	p.links = links
	for i, stage := range p.stages {
		stage.holding = next.Stages[i].Holding
		for _, seat := range next.Stages[i].everyone() {
			switch {
			case p.recipients[seat.Task] != nil:
			case seat.Worker == p.worker:
				p.recipients[seat.Task] = newTask(stage, seat.Task, next.Round)
			default:
				remote := &remoteTask{id: seat.Task, stage: stage, link: links[seat.Worker]}
				remote.credit.init(p.threads)
				p.recipients[seat.Task] = remote
			}
		}
		// A new task may have mail before this worker is told to engage.
		if stage.layout.Load() == nil {
			if stage.layout.Store(p.layoutOf(next, i)); stage.cast != nil {
				stage.cast.wire()
			}
		}
	}
	return transport.Empty{}, nil
}

// engage has senders follow a roster that every worker has prepared, and drops the tasks and links that it lacks.
func (p *part) engage(_ context.Context, next *roster) (transport.Empty, error) {
	p.lock.Lock()
	defer p.lock.Unlock()
	kept := map[taskID]recipient{}
	p.memory.Limit(next.Settings.Memory)
	for i, stage := range p.stages {
		if stage.members = nil; stage.read == nil {
			stage.pace.limit.Store(int64(next.Settings.Batch))
		}
		for _, seat := range next.Stages[i].everyone() {
			kept[seat.Task] = p.recipients[seat.Task]
			if member, local := kept[seat.Task].(*task); local {
				stage.members = append(stage.members, member)
			}
		}
		// Keeping a layout keeps what senders have learned about hot keys.
		if stage.layout.Load().Version != next.Stages[i].Version {
			stage.layout.Store(p.layoutOf(next, i))
		}
	}
	for name, link := range p.links {
		if _, stays := next.Workers[name]; !stays {
			link.close()
			delete(p.links, name)
		}
	}
	p.roster, p.recipients = next, kept
	return transport.Empty{}, nil
}

func (p *part) layoutOf(r *roster, stage int) *layout {
	l := &layout{seating: r.Stages[stage], workers: r.Workers, lead: r.Workers[r.Lead]}
	for _, seat := range l.Seats {
		l.tasks = append(l.tasks, p.recipients[seat.Task])
	}
	return l
}

// distances returns how far each task is from a worker.
func (l *layout) distances(from string) []partitioner.Distance {
	distances, here := make([]partitioner.Distance, len(l.Seats)), l.workers[from]
	for i, seat := range l.Seats {
		switch there := l.workers[seat.Worker]; {
		case seat.Worker == from:
			distances[i] = partitioner.SameWorker
		case here.Rack != "" && here.Rack == there.Rack && here.Zone == there.Zone:
			distances[i] = partitioner.SameRack
		default:
			distances[i] = partitioner.Far
		}
	}
	return distances
}

// evenWith reports whether two stages are spread evenly over the same workers.
func (l *layout) evenWith(other *layout) bool {
	counts := map[string][2]int{}
	for side, seats := range [][]seat{l.Seats, other.Seats} {
		for _, seat := range seats {
			count := counts[seat.Worker]
			count[side]++
			counts[seat.Worker] = count
		}
	}
	return len(slices.Compact(slices.Collect(maps.Values(counts)))) == 1
}
