package cluster

import (
	"context"
	"net"
	"time"

	"github.com/tsalps/tsalps/controller/cluster/admission"
	"github.com/tsalps/tsalps/controller/cluster/fleet"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport/roll"
)

// trialHost implements spare.Leader.
type trialHost struct{ *leader }

func (h trialHost) Fleet() fleet.Fleet                       { return h.roster.fleet() }
func (h trialHost) Room() (admission.Workers, time.Duration) { return h.roomLeft(), h.roomPatience() }
func (h trialHost) Ping(workers ...string)                   { h.roster.probe(h.term, workers...) }
func (h trialHost) Blobs() (blob.Store, error)               { return h.blobs() }
func (h trialHost) SweepModules()                            { h.sweepModules(h.term) }

func (h trialHost) PutModule(ctx context.Context, definition pipeline.Definition, modules map[string][]byte) error {
	return h.exclusively(func() error {
		return h.putModules(ctx, Submission{Pipelines: []pipeline.Definition{definition}, Modules: modules})
	})
}

func (h trialHost) Enlist(entry roll.Entry) (index uint64, err error) {
	err = h.exclusively(func() error {
		err := h.store.Advance(h.term) // A change to the roll needs an index of its own.
		if err == nil {
			index = h.roster.roll.Note(entry)
		}
		return err
	})
	return index, err
}

// roomPatience is how long a trial waits for room that no other trial is about to give up.
func (l *leader) roomPatience() time.Duration {
	const least, startups = 10 * time.Second, 5
	if l.config.Workers.Provisioner == nil {
		return least
	}
	return max(time.Minute, time.Duration(startups*l.keeper.Report().Startup*float64(time.Second)))
}

// roomLeft returns the room that there would be with no trial.
func (l *leader) roomLeft() admission.Workers {
	workers, busy, strained := l.roster.fleet(), map[string]float64{}, map[string]string{}
	for name, cores := range l.busyCores("") {
		worker, _ := workers.Find(name)
		busy[hostOf(worker.Address)] += cores
	}
	l.eachActive(func(record raftstore.Pipeline) {
		if picture, _, err := l.sketch(record); err == nil && picture.Strained() {
			for _, address := range workers.Addresses(record.Crew) {
				strained[hostOf(address)] = record.Definition.Name
			}
		}
	})
	all := make(admission.Workers, len(workers.Workers))
	for i, worker := range workers.Workers {
		host := hostOf(worker.Address)
		all[i] = admission.Worker{
			Worker: worker.Worker, State: worker.State, Draining: worker.Draining, Tasks: worker.Tasks, Idle: worker.Idle,
			Busy: busy[host], Strained: strained[host],
		}
	}
	return all
}

// hostOf tells which workers share a machine, and so its cores.
func hostOf(address string) string {
	host, _, _ := net.SplitHostPort(address) // Workers that have none are taken for one machine.
	return host
}

// trialRoom returns how many tasks a trial could have now, or once the provisioner has added all that it may.
func (l *leader) trialRoom() int { return l.roomLeft().Room() + l.keeper.Report().Reserve }
