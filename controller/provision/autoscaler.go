package provision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync/atomic"
	"time"
)

const (
	interval = time.Second
	// turnTimeout bounds all the calls of one turn.
	turnTimeout = 15 * time.Second
	// A problem is logged again only after it has been absent for quietTime.
	quietTime = time.Minute
)

// ErrOvertaken is for a change that a provisioner did not make, because the group had changed since it was listed.
var ErrOvertaken = errors.New("something else keeps changing it: make sure that no other autoscaler does")

// Supply is where machines come from. With the zero Supply, an Autoscaler only reports.
type Supply struct {
	Provisioner Provisioner
	Terms       Terms
	// Name is for the user, and holds no secret.
	Name string
}

// unsupplied returns the terms of machines that someone else adds.
func unsupplied() Terms { return Terms{Max: MostMachines, Startup: time.Minute} }

// Autoscaler keeps one fleet at the size that is wanted. Report is safe for concurrent use.
type Autoscaler struct {
	fleet   Fleet
	supply  Supply
	log     *slog.Logger
	planner *planner
	report  atomic.Pointer[Report]
	// overtaken counts the turns in a row that met ErrOvertaken, and told has when each problem was last met.
	overtaken int
	told      map[string]time.Time
}

// NewAutoscaler returns one that has yet to look.
func NewAutoscaler(fleet Fleet, supply Supply, log *slog.Logger) *Autoscaler {
	if supply.Provisioner == nil {
		supply.Terms = unsupplied()
	}
	log = log.With("provisioner", supply.Name)
	k := &Autoscaler{fleet: fleet, supply: supply, log: log, planner: newPlanner(supply.Terms), told: map[string]time.Time{}}
	k.report.Store(&Report{Reason: "they have yet to be counted", Provisioner: supply.Name})
	return k
}

// Report returns the latest.
func (k *Autoscaler) Report() Report { return *k.report.Load() }

// Run returns once ctx is done.
func (k *Autoscaler) Run(ctx context.Context) {
	for tick := time.Tick(interval); ctx.Err() == nil; {
		k.turn(ctx, time.Now())
		select {
		case <-ctx.Done():
		case <-tick:
		}
	}
}

func (k *Autoscaler) turn(ctx context.Context, now time.Time) {
	calls, cancel := context.WithTimeout(ctx, turnTimeout)
	defer cancel()
	report, err := k.act(calls, now)
	// One lost race is ordinary: the status of a workload changes its version too.
	const ordinaryRaces = 3
	if k.overtaken++; !errors.Is(err, ErrOvertaken) {
		k.overtaken = 0
	} else if k.overtaken <= ordinaryRaces {
		err = nil
	}
	if err != nil {
		report.Problem = err.Error()
	}
	if report.Provisioner = k.supply.Name; ctx.Err() == nil {
		k.tell(now, report.Problem)
		k.report.Store(&report)
	}
}

// act changes nothing unless it has seen both the machines and the fleet.
func (k *Autoscaler) act(ctx context.Context, now time.Time) (Report, error) {
	// The machines come first, so that the members are as fresh as can be when one is released.
	var group *Group
	var unlisted error
	if provisioner := k.supply.Provisioner; provisioner != nil {
		group = new(Group)
		*group, unlisted = provisioner.List(ctx)
	}
	survey, err := k.fleet.Survey(ctx, k.planner.arrivals.startup+interval)
	if err != nil {
		return k.Report(), err
	}
	if unlisted != nil {
		report, o := newPlanner(unsupplied()).step(now, survey, nil)
		report.Startup = k.planner.arrivals.startup.Seconds()
		return report, cmp.Or(unlisted, k.carryOut(ctx, o, report.Reason))
	}
	report, o := k.planner.step(now, survey, group)
	return report, k.carryOut(ctx, o, report.Reason)
}

// carryOut acquires before it releases, and stops at the first failure.
func (k *Autoscaler) carryOut(ctx context.Context, o orders, reason string) error {
	if err := each(ctx, o.recall, k.fleet.Recall); err != nil {
		return err
	}
	if o.grow > 0 {
		if err := k.supply.Provisioner.Grow(ctx, o.grow); err != nil {
			return fmt.Errorf("cannot add machines: %w", err)
		}
		k.log.Info("adding machines", "machines", o.grow, "reason", reason)
	}
	if err := cmp.Or(each(ctx, o.forget, k.fleet.Forget), each(ctx, o.drain, k.fleet.Drain)); err != nil || len(o.release) == 0 {
		return err
	}
	released, err := k.supply.Provisioner.Release(ctx, o.release)
	if err != nil {
		return fmt.Errorf("cannot remove machines: %w", err)
	}
	if released {
		k.log.Info("removing machines", "names", o.release, "reason", reason)
	}
	return nil
}

func each(ctx context.Context, names []string, do func(context.Context, string) error) error {
	for _, name := range names {
		if err := do(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// tell logs a problem once, however it comes and goes.
func (k *Autoscaler) tell(now time.Time, problem string) {
	maps.DeleteFunc(k.told, func(_ string, met time.Time) bool { return now.Sub(met) > quietTime })
	if problem == "" {
		return
	}
	if _, told := k.told[problem]; !told {
		k.log.Warn("machines cannot follow the tasks", "cause", problem)
	}
	k.told[problem] = now
}
