package trial

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

// The defaults of a Procedure, which suit the built-in dataplane.
const (
	DefaultWindow = 2 * time.Second
	defaultTick   = 20 * time.Millisecond
)

// Procedure is the one way in which copies are measured: warm up, take the latency at the rate,
// fail just before a checkpoint is due, and time the catching up, which also shows the throughput.
type Procedure struct {
	Goals pipeline.Goals `json:"goals"`
	// Window is how long latency is measured at least. The other waits of a trial follow from it.
	Window time.Duration `json:"window,omitempty"`
	// Tick is the pause between two observations.
	Tick time.Duration `json:"tick,omitempty"`
}

// In returns the procedure as it is carried out in a runner.
func (p Procedure) In(runner Runner) Try {
	p.Window, p.Tick = cmp.Or(p.Window, DefaultWindow), cmp.Or(p.Tick, defaultTick)
	return func(ctx context.Context, configuration Configuration, rate float64) (_ Outcome, err error) {
		started, err := runner.Start(ctx, configuration, rate)
		if err != nil {
			return Outcome{}, err
		}
		defer func() { err = errors.Join(err, started.Close()) }()
		began := time.Now()
		t := &run{Procedure: p, copy: started}
		t.outcome.Rate, t.scales.rate, t.cycle.length = rate, rate, configuration.Settings.Checkpoint
		if err := t.measure(ctx); err != nil {
			return Outcome{}, err
		}
		t.outcome.Cores, t.outcome.Memory = started.Footprint()
		t.outcome.State, t.outcome.Took = t.usage.total, time.Since(began)
		return t.outcome, nil
	}
}

// run is one trial under way.
type run struct {
	Procedure
	copy    Copy
	outcome Outcome
	// latest is the last observation that had news.
	latest pipeline.Observation
	mark   mark
	scales scales
	usage  Usage
	cycle  cycle
	// usual is the backlog before the failure.
	usual float64
}

func (t *run) measure(ctx context.Context) error {
	if err := t.warmUp(ctx); err != nil {
		return err
	}
	steady, err := t.watch(ctx)
	if err != nil {
		return err
	}
	t.outcome.Latency, t.outcome.Work = steady.latency.Quantile(0.99), steady.work()
	t.outcome.Rejected = float64(t.latest.Records.Rejected) / float64(max(t.latest.Records.Read, 1))
	if t.fallsBehind(steady) {
		t.outcome.Throughput, t.outcome.Recovery = steady.pace(), t.patience()
		return nil
	}
	t.outcome.Throughput, t.usual = steady.capacity(), steady.usualBacklog()
	return t.breakAndTime(ctx)
}

// patience is the longest recovery that is told apart from none.
func (t *run) patience() time.Duration { return 2 * t.Goals.Recovery }

// caughtUp reports whether no more waits than usual, or than comes between two observations.
func (t *run) caughtUp() bool {
	return t.mark.backlog <= max(t.usual, t.outcome.Rate*t.Tick.Seconds(), 1)
}

// fallsBehind reports whether a backlog that is more than a hiccup has grown over a stretch.
func (t *run) fallsBehind(s *stretch) bool {
	hiccup := s.rate * min(t.Goals.Latency, t.Window).Seconds()
	return s.last.backlog > max(s.first.backlog, hiccup, 1)
}

// observe waits for news of the copy, and reports whether there was any before the deadline.
func (t *run) observe(ctx context.Context, deadline time.Time) (bool, error) {
	for {
		select {
		case <-ctx.Done():
			return false, context.Cause(ctx)
		case <-time.After(t.Tick):
		}
		observation, err := t.copy.Observe(ctx)
		if err != nil {
			return false, err
		}
		if len(observation.Stages) > 0 {
			t.latest, t.mark = observation, t.scales.weigh(&observation)
			t.usage.Note(&observation)
			t.cycle.note(observation.Checkpoints)
			return true, nil
		}
		if time.Now().After(deadline) {
			return false, nil
		}
	}
}

// next is observe for a copy that has not been made to fail.
func (t *run) next(ctx context.Context) error {
	const longestSilence = 5 * time.Minute
	news, err := t.observe(ctx, time.Now().Add(longestSilence))
	if err == nil && !news {
		return errors.New("the copy has stopped reporting; see whether the pipeline runs by itself")
	}
	return err
}

// warmUp lets the copy get over its start.
func (t *run) warmUp(ctx context.Context) error {
	err := t.next(ctx)
	for began := t.latest.At; err == nil; err = t.next(ctx) {
		if since := t.latest.At.Sub(began); since >= t.Window || since >= t.Window/4 && t.caughtUp() {
			break
		}
	}
	return err
}

// watch follows the copy for the window and, unless it falls behind, on to the worst moment for a failure.
func (t *run) watch(ctx context.Context) (*stretch, error) {
	steady := stretchAfter(&t.latest, t.mark, t.outcome.Rate)
	for steady.length() < t.Window || !t.fallsBehind(steady) && !t.cycle.isEnding(t.latest.Interval) {
		if err := t.next(ctx); err != nil {
			return nil, err
		}
		steady.add(&t.latest, t.mark)
		if t.cycle.isStuck(t.patience()) {
			return nil, errors.New("the copy completes no checkpoint; see whether there is room where they are stored")
		}
	}
	return steady, nil
}

// breakAndTime makes the copy fail, and follows it until it has caught up or it is plain when it will.
func (t *run) breakAndTime(ctx context.Context) error {
	// A catching up that is over in fewer observations says less of the throughput than the busy time did.
	const telling = 3
	failed := time.Now()
	if err := t.copy.Fail(ctx); err != nil {
		return err
	}
	var behind *stretch
	for {
		news, err := t.observe(ctx, failed.Add(t.patience()))
		if t.outcome.Recovery = t.patience(); err != nil || !news {
			return err
		}
		elapsed := time.Since(failed)
		switch {
		case t.caughtUp():
			t.outcome.Recovery, t.outcome.Recovered = elapsed, true
			return nil
		case elapsed > t.patience():
			return nil
		case behind == nil:
			behind = stretchAfter(&t.latest, t.mark, t.outcome.Rate)
			continue
		}
		if behind.add(&t.latest, t.mark); len(behind.backlogs) >= telling {
			t.outcome.Throughput, t.outcome.Work = behind.pace(), behind.work()
		}
		if behind.length() >= 2*t.Window {
			t.project(behind, elapsed)
			return nil
		}
	}
}

// project ends a long recovery at the pace that it has shown.
func (t *run) project(behind *stretch, elapsed time.Duration) {
	gain := behind.pace() - behind.rate
	if left := behind.last.backlog / gain; gain > 0 && left < (t.patience()-elapsed).Seconds() {
		t.outcome.Recovery = elapsed + time.Duration(left*float64(time.Second))
		t.outcome.Recovered, t.outcome.Projected = true, true
	}
}
