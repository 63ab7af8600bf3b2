package cluster

import (
	"net"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/cluster/admission"
	"github.com/tsalps/tsalps/raftstore"
)

// tunedAtOnce is how many pipelines may have trials of their own at a time.
const tunedAtOnce = 4

// termTrials is the trials of one term.
type termTrials struct {
	admission.Queue
	// wake is nudged by every commit, and when a trial comes or goes. ended is nudged when one has left blobs to sweep.
	wake, ended chan struct{}
	// turns and room are for the pipelines that tune themselves.
	turns chan struct{}
	room  prediction[int]
}

func newTrials() *termTrials {
	return &termTrials{wake: make(chan struct{}, 1), ended: make(chan struct{}, 1), turns: make(chan struct{}, tunedAtOnce)}
}

// admitTrials returns at the end of the term. It does nothing while there is no trial.
func (l *leader) admitTrials() {
	for l.term.Err() == nil {
		var tick <-chan time.Time
		if len(l.trials.Present()) > 0 {
			l.trials.Judge(l.roomLeft(), time.Now(), l.roomPatience())
			tick = time.After(controller.Interval)
		}
		select {
		case <-l.term.Done():
		case <-l.trials.wake:
		case <-tick:
		}
	}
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
		worker, _ := workers.find(name)
		busy[hostOf(worker.Address)] += cores
	}
	l.eachActive(func(record raftstore.Pipeline) {
		if picture, _, err := l.sketch(record); err == nil && picture.Strained() {
			for _, address := range workers.addresses(record.Crew) {
				strained[hostOf(address)] = record.Definition.Name
			}
		}
	})
	all := make(admission.Workers, len(workers.workers))
	for i, worker := range workers.workers {
		host := hostOf(worker.Address)
		all[i] = admission.Worker{
			Worker: worker.Worker, State: worker.State, Draining: worker.draining, Tasks: worker.tasks, Idle: worker.idle,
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
