package contest

import (
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/experiments/policy"
)

const (
	// A margin of capacity over load is tried up to widestMargin, in steps of marginNotch.
	widestMargin, marginNotch = 12, 1.02
	// shortestLoop is the shortest period that a rival is given. Each of them polls metrics that are a second old or more.
	shortestLoop = time.Second
)

func (f *field) capacityMargin(d *dials) float64 {
	return d.margin(1, byRegime(f.Scenario, 1.1, 1.5), widestMargin, marginNotch)
}

func (f *field) hpaDials(d *dials, target float64) policy.HPAConfig {
	return policy.HPAConfig{
		Target:     target,
		Period:     f.times(d, "period", shortestLoop, time.Second, 15*time.Second, 5*time.Minute),
		Tolerance:  pick(d, "tolerance", byRegime(f.Scenario, 0.02, 0.2), 0, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6),
		UpWindow:   f.times(d, "up window", 0, 0, 0, 5*time.Minute),
		DownWindow: f.times(d, "down window", 0, 5*time.Second, time.Hour, time.Hour),
	}
}

func (f *field) tunableHPA(d *dials) Entry {
	target := 1 / f.capacityMargin(d)
	d.note("target %.2f", target)
	config := f.hpaDials(d, target)
	return f.bounded(d, config.Period, func(graph policy.Graph) controller.Policy { return policy.NewHPA(graph, config) })
}

func (f *field) tunableKEDA(d *dials) Entry {
	// The threshold starts from the lag that one task of the dearest stage works off within the goal.
	dearest := f.World.Stages[slices.Index(f.known.Work, slices.Max(f.known.Work))]
	threshold := f.World.Spec.Goals.Latency.Seconds() / dearest.Seconds(1) / d.margin(0.01, 2, 1000, 1.15)
	d.note("lag threshold %.3g", threshold)
	config := f.hpaDials(d, threshold)
	return f.bounded(d, config.Period, func(graph policy.Graph) controller.Policy { return policy.NewKEDA(graph, config) })
}

func (f *field) tunableDS2(d *dials) Entry {
	config := policy.DS2Config{Headroom: f.capacityMargin(d) - 1}
	d.note("headroom %.2f", config.Headroom)
	config.Interval = f.times(d, "interval", shortestLoop/2, 0, 15*time.Minute, 3*time.Hour)
	config.WarmUp, config.Activation = pick(d, "warm-up", 0, 0, 1, 2, 4), pick(d, "activation", 1, 1, 2, 4, 8)
	return f.bounded(d, min(config.Interval, f.scaled(time.Minute)), func(graph policy.Graph) controller.Policy {
		return policy.NewDS2(graph, config)
	})
}

func (f *field) tunableFlink(d *dials) Entry {
	config := policy.PublishedFlink()
	config.Target = 1 / f.capacityMargin(d)
	d.note("target %.2f", config.Target)
	config.Boundary = pick(d, "boundary", byRegime(f.Scenario, 0.02, 0.3), 0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)
	config.Window = f.times(d, "window", shortestLoop, 0, 15*time.Second, time.Hour)
	config.DownInterval = f.times(d, "down interval", 0, 0, 3*time.Hour, Day)
	config.CatchUp = f.times(d, "catch-up", shortestLoop, 5*time.Second, 5*time.Minute, time.Hour)
	config.Period, config.Stabilization, config.Restart = min(f.scaled(15*time.Second), config.Window), 0, f.World.Restart.Pause
	config.DownFactor, config.KeyGroups = 1, 0
	return f.bounded(d, config.Period, func(graph policy.Graph) controller.Policy { return policy.NewFlink(graph, config) })
}

func (f *field) tunableDaedalus(d *dials) Entry {
	config, pause := policy.PublishedDaedalus(), f.World.Restart.Pause
	config.Checkpoint, config.GrowDowntime, config.ShrinkDowntime = f.scaled(config.Checkpoint), pause, pause
	// Its margin is what it takes to recover in time.
	config.Recovery = pause + time.Duration(float64(config.Checkpoint+pause)/max(f.capacityMargin(d)-1, (marginNotch-1)/2))
	d.note("recovery %v", config.Recovery.Round(10*time.Millisecond))
	config.Period = f.times(d, "period", shortestLoop, 0, time.Minute, 15*time.Minute)
	config.Horizon = pick(d, "horizon", 1, 1, 4, 15)
	config.Rest = f.times(d, "rest", 0, 0, 0, time.Hour)
	config.WarmUp, config.Patience = 0, f.times(d, "patience", 0, 0, 3*time.Hour, Day)
	return f.bounded(d, config.Period, func(graph policy.Graph) controller.Policy { return policy.NewDaedalus(graph, config) })
}
