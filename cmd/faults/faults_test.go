//go:build integration

package faults

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/tsalps/tsalps/experiments/rig"
)

// fault is a way to lose a process, and to get it back.
type fault struct {
	name    string
	inflict func(*rig.Process)
	heal    func(*rig.Process) error
}

func faults() []fault {
	return []fault{
		{"kill", (*rig.Process).Kill, (*rig.Process).Start},
		{"freeze", (*rig.Process).Freeze, func(p *rig.Process) error { p.Thaw(); return nil }},
		{"cut off", (*rig.Process).CutOff, func(p *rig.Process) error { p.Reconnect(); return nil }},
	}
}

// suffer demands that output goes on without the victims, and when they are back as stale owners.
func (f *flow) suffer(fault fault, victims ...*rig.Process) {
	f.t.Helper()
	for _, victim := range victims {
		f.t.Log(fault.name, victim.Name)
		fault.inflict(victim)
	}
	f.advance()
	for _, victim := range victims {
		f.check(fault.heal(victim))
	}
	f.awaitMembers(3, 4)
	f.advance()
}

func TestFaultsInTheMiddleOfMoves(t *testing.T) {
	for _, fault := range faults() {
		t.Run(fault.name, func(t *testing.T) {
			c := newCluster(t)
			c.Proxied = fault.name == "cut off"
			f := c.start(3, 4).flow().spread()
			awaitMove, stop := f.churn()
			for _, victims := range []func() []*rig.Process{
				func() []*rig.Process { return []*rig.Process{f.leader()} },
				func() []*rig.Process { return []*rig.Process{f.follower()} },
				func() []*rig.Process { return []*rig.Process{f.lead()} },
				func() []*rig.Process { return []*rig.Process{f.Process("w1"), f.Process("w3"), f.leader()} },
			} {
				awaitMove()
				f.suffer(fault, victims()...)
			}
			stop()
			f.finish()
		})
	}
}

func TestFaultsInTheMiddleOfCheckpoints(t *testing.T) {
	for _, fault := range faults() {
		t.Run(fault.name, func(t *testing.T) {
			c := newCluster(t)
			c.Proxied = fault.name == "cut off"
			f := c.start(3, 4, "--store", "store").flow().spread()
			for _, choose := range []func() *rig.Process{f.lead, f.follower, f.leader} {
				victim := choose()
				f.awaitCheckpoint()
				f.suffer(fault, victim)
			}
			f.finish()
		})
	}
}

func TestEverythingKilledAtOnce(t *testing.T) {
	f := newCluster(t).start(3, 4).flow().spread()
	for _, process := range f.Processes() {
		process.Kill()
	}
	for _, process := range slices.Backward(f.Processes()) {
		if join := slices.Index(process.Flags, "--join"); join >= 0 {
			process.Flags = slices.Delete(process.Flags, join, join+2)
		}
		f.check(process.Start())
	}
	f.awaitMembers(3, 4)
	f.advance()
	f.finish()
}

func TestRecordsFlowWithoutAQuorum(t *testing.T) {
	c := newCluster(t).start(3, 4)
	f := c.flow().spread()
	// A device takes rows at once, where part files wait for a commit.
	c.write("ticker.yaml", `{name: ticker, steps: [{read: {url: "generate://text?rate=200"}}, {write: {url: ticker.fifo}}]}`)
	ticks := c.countLines("ticker.fifo")
	c.run("apply", "ticker.yaml")
	c.awaitState("ticker", "running")
	f.run("freeze")
	before := f.awaitState(numbers, "running")

	leader := c.leader()
	lost := []*rig.Process{leader, c.Process("s1")}
	if leader.Name == "s1" {
		lost[1] = c.Process("s2")
	}
	for _, server := range lost {
		server.Kill()
	}
	c.refused(1, "rescale numbers counts 2", "leader")
	for range 2 {
		wanted := ticks.Load() + 200
		c.await(func(context.Context) error {
			if ticks.Load() < wanted {
				return fmt.Errorf("records stopped after %d", ticks.Load())
			}
			return nil
		})
	}
	for _, server := range lost {
		c.check(server.Start())
	}
	f.advance()
	c.awaitMembers(3, 4)
	c.leader().Kill()
	f.advance()
	after := f.awaitState(numbers, "running")
	if after.Attempt != before.Attempt || !slices.Equal(workersOf(before), workersOf(after)) {
		t.Errorf("the loss of servers has made %+v into %+v", before, after)
	}
	f.finish()
}
