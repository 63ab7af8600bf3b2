package dataplane

import (
	"context"
	"maps"
	"slices"

	"github.com/tsalps/tsalps/dataplane/roster"
	"github.com/tsalps/tsalps/transport"
)

// layout is a seating as a sender uses it.
type layout struct {
	roster.Seating
	tasks   []recipient
	workers map[string]transport.Worker
	lead    transport.Worker
}

// prepare makes the tasks and links that a roster adds, so that other workers may start to send to them.
func (p *part) prepare(ctx context.Context, next *roster.Roster) (transport.Empty, error) {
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
		for _, seat := range next.Stages[i].Everyone() {
			switch {
			case p.recipients[seat.Task] != nil:
			case seat.Worker == p.worker:
				p.recipients[seat.Task] = newTask(stage, seat.Task, next.Round)
			default:
				remote := &remoteTask{id: seat.Task, stage: stage, link: links[seat.Worker]}
				remote.credit.Init(p.threads)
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
func (p *part) engage(_ context.Context, next *roster.Roster) (transport.Empty, error) {
	p.lock.Lock()
	defer p.lock.Unlock()
	kept := map[roster.TaskID]recipient{}
	p.memory.Limit(next.Settings.Memory)
	for i, stage := range p.stages {
		if stage.members = nil; stage.read == nil {
			stage.pace.Limit(next.Settings.Batch)
		}
		for _, seat := range next.Stages[i].Everyone() {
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

func (p *part) layoutOf(r *roster.Roster, stage int) *layout {
	l := &layout{Seating: r.Stages[stage], workers: r.Workers, lead: r.Workers[r.Lead]}
	for _, seat := range l.Seats {
		l.tasks = append(l.tasks, p.recipients[seat.Task])
	}
	return l
}
