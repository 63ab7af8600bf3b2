package campaign

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/experiments/rig"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

// role is a process's part in the cluster, or in the job that is being changed.
type role int

const (
	leader role = iota
	follower
	lead
	// helper is a worker other than the lead, with a task of the job if there is such a one.
	helper
	everyone
)

// candidates returns the names of those who have a role.
func (now scene) candidates(r role) (names []string) {
	switch r {
	case leader:
		return []string{now.members.Leader}
	case lead:
		return []string{now.status.Lead}
	case follower:
		for _, server := range now.members.Servers {
			names = append(names, server.Name)
		}
		return slices.DeleteFunc(names, func(name string) bool { return name == now.members.Leader })
	}
	for _, stage := range now.status.Stages {
		for _, task := range stage.Tasks {
			names = append(names, task.Worker)
		}
	}
	isLead := func(name string) bool { return name == now.status.Lead }
	if names = slices.DeleteFunc(names, isLead); len(names) > 0 {
		return names
	}
	return slices.DeleteFunc(now.workers(), isLead)
}

// blow is a fault as it is dealt.
type blow struct {
	*site
	fault
	random  *rand.Rand
	targets []*rig.Process
	// told says what was done, and to whom.
	told string
}

func (s *site) aim(f fault, now scene, random *rand.Rand) *blow {
	b := &blow{site: s, fault: f, random: random}
	var names []string
	for _, r := range f.victims {
		names = append(names, pick(random, now.candidates(r)...))
	}
	var hit []string
	for _, process := range s.Processes() {
		if f.victims[0] == everyone || slices.Contains(names, process.Name) {
			b.targets, hit = append(b.targets, process), append(hit, process.Name)
		}
	}
	b.told = fmt.Sprintf("%s for %v", strings.Join(hit, " and "), f.hold)
	return b
}

// strike inflicts the fault, and returns when its cause is gone.
func (b *blow) strike(ctx context.Context) error {
	switch b.kind {
	case kill:
		return b.between(ctx, (*rig.Process).Kill, (*rig.Process).Start)
	case freeze:
		return b.between(ctx, (*rig.Process).Freeze, func(p *rig.Process) error { p.Thaw(); return nil })
	case networkCut:
		return b.between(ctx, (*rig.Process).CutOff, func(p *rig.Process) error { p.Reconnect(); return nil })
	case fullDisk:
		return b.fillDisks(ctx)
	case damagedFile:
		return b.damageFiles()
	case brokerRestart:
		return b.restartBroker(ctx)
	default:
		return b.restartInTurn(ctx)
	}
}

func (b *blow) between(ctx context.Context, inflict func(*rig.Process), heal func(*rig.Process) error) error {
	for _, target := range b.targets {
		inflict(target)
	}
	err := sleep.For(ctx, b.hold)
	for _, target := range b.targets {
		err = errors.Join(err, heal(target))
	}
	return err
}

// fillDisks leaves room for nothing, or for the start of a file, so that writes are also cut short.
func (b *blow) fillDisks(ctx context.Context) (err error) {
	limit := func(bytes uint64) {
		for _, target := range b.targets {
			err = errors.Join(err, target.LimitFiles(bytes))
		}
	}
	room := pick[uint64](b.random, 0, 100)
	for began := time.Now(); time.Since(began) < b.hold && err == nil; {
		err = b.supervisor.revive() // One that starts again finds the disk still full.
		limit(room)
		err = errors.Join(err, sleep.For(ctx, pollInterval))
	}
	limit(math.MaxUint64)
	return err
}

func (b *blow) restartBroker(ctx context.Context) error {
	broker, meanwhile := pick(b.random, onKafka, onMQTT), func() error { return sleep.For(ctx, b.hold) }
	if b.told = fmt.Sprintf("%s for %v", broker, b.hold); broker == onKafka {
		return b.kafka.restart(meanwhile)
	}
	return b.mqtt.restart(ctx, meanwhile)
}

// restartInTurn does as the manual says for an upgrade.
func (b *blow) restartInTurn(ctx context.Context) error {
	processes := b.Processes()
	b.told = "in the order"
	for _, i := range b.random.Perm(len(processes)) {
		process := processes[i]
		b.told += " " + process.Name
		leaving, cancel := context.WithTimeout(ctx, patience)
		err := process.Terminate(leaving)
		if cancel(); err != nil {
			return fmt.Errorf("%s did not end well on SIGTERM: %w", process.Name, err)
		}
		if err := errors.Join(process.Start(), b.awaitReady(ctx, process)); err != nil {
			return err
		}
	}
	return nil
}
