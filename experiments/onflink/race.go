package onflink

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/flink"
	"github.com/tsalps/tsalps/experiments/figure"
	"github.com/tsalps/tsalps/experiments/policy"
	"github.com/tsalps/tsalps/experiments/scaling/live"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/pipeline/trace"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

const (
	// lagGoal leaves room for a restart, which takes a second or two here, and little more.
	lagGoal = 3 * time.Second
	// eventCost is what each record of a race takes.
	eventCost = 5 * time.Millisecond
	// The run-out outlasts a restart, so that the last moments have reports too.
	raceLeadIn, raceRunOut = 10 * time.Second, 4 * time.Second
	raceCheckpoint         = 10 * time.Second
	// firstRoom is what the size that all start on has beyond the first load.
	firstRoom = 1.25
)

const adoption = "{name: '${NAME}', flink: {url: '${URL}', job: '${NAME}'}, goals: {latency: '${GOAL}'}}"

// manager is a policy with a job of its own.
type manager struct {
	figure.Series
	goal   time.Duration
	policy func(*pipeline.Spec) controller.Policy

	job    job
	course course
}

func alps(name string, style int, goal time.Duration) *manager {
	return &manager{
		Series: figure.Series{Name: name, Style: style}, goal: goal,
		policy: func(spec *pipeline.Spec) controller.Policy { return scaler.New(spec) },
	}
}

// autoscaler returns Flink's own with its published settings, and all its times divided alike.
func autoscaler(style int, faster time.Duration) *manager {
	config := policy.PublishedFlink().Scaled(func(span time.Duration) time.Duration { return span / faster })
	config.KeyGroups = keyGroups
	return &manager{
		Series: figure.Series{Name: fmt.Sprintf("Flink, times/%d", faster), Style: style}, goal: lagGoal,
		policy: func(spec *pipeline.Spec) controller.Policy { return policy.NewFlink(policy.GraphOf(spec), config) },
	}
}

// ds2 returns DS2 with an interval of about one restart.
func ds2(name string, style int, headroom float64) *manager {
	config := policy.PublishedDS2()
	config.Interval, config.Headroom = 2*time.Second, headroom
	return &manager{
		Series: figure.Series{Name: name, Style: style}, goal: lagGoal,
		policy: func(spec *pipeline.Spec) controller.Policy { return policy.NewDS2(policy.GraphOf(spec), config) },
	}
}

// rivals returns each in two forms. The autoscaler expects a restart of 5 minutes, which become 2.5 s and 1 s.
func rivals() []*manager {
	return []*manager{autoscaler(5, 120), autoscaler(6, 300), ds2("DS2", 1, 0), ds2("DS2, 25% headroom", 3, 0.25)}
}

// events returns a stream with so many tasks' worth of work in each second. Each
// line is one long word, so that Flink's buffers hold as few as of real events.
func events(work []float64) *stream {
	const keys, keyBytes = 10_000, 100
	s := &stream{load: trace.Series{Step: time.Second}, leadIn: raceLeadIn, runOut: raceRunOut, cost: eventCost}
	random := rand.NewChaCha8([32]byte{})
	for key := make([]byte, keyBytes); len(s.text) < 2*keys*keyBytes; {
		_, _ = random.Read(key) // It never fails.
		s.text = append(hex.AppendEncode(s.text, key), '\n')
	}
	for _, tasks := range work {
		s.load.Values = append(s.load.Values, tasks/eventCost.Seconds())
	}
	return s.pad()
}

// race gives each manager a job with the same load, side by side on the one cluster, and sets their courses.
func (e *Experiment) race(ctx context.Context, work []float64, managers []*manager) (err error) {
	s := events(work)
	if err := s.store(e.directory); err != nil {
		return err
	}
	for _, m := range managers {
		m.job = job{tasks: int(work[0]*firstRoom) + 1, bufferTimeout: usualTimeout, poll: usualTimeout / 4, checkpoint: raceCheckpoint}
		if err := e.submit(ctx, &m.job, s); err != nil {
			return err
		}
	}
	store, err := raftstore.Open("")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	e.Progress("racing %d jobs for %v", len(managers), s.leadIn+s.scored())
	if err := errors.Join(s.begin(), sleep.For(ctx, time.Until(s.origin.Add(s.leadIn)))); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, m := range managers {
		group.Go(func() error {
			if err := e.manage(ctx, m, s, store); err != nil {
				return fmt.Errorf("%s: %w", m.Name, err)
			}
			track, err := e.finish(ctx, &m.job, s)
			if err == nil {
				m.course = track.course(s.scored())
			}
			return err
		})
	}
	return group.Wait()
}

// manage returns when the stream ends. Every policy runs in the product's loop, on the product's engine.
func (e *Experiment) manage(ctx context.Context, m *manager, s *stream, store *raftstore.Store) error {
	spec, err := live.Parse([]byte(adoption), map[string]string{"NAME": m.job.id, "URL": e.cluster.URL, "GOAL": m.goal.String()})
	if err != nil {
		return err
	}
	engine, err := flink.Attach(ctx, spec)
	if err != nil {
		return err
	}
	defer engine.Close()
	start := s.origin.Add(s.leadIn)
	ctx, stop := context.WithDeadline(ctx, s.end())
	defer stop()
	return controller.New(store, controller.Options{
		Policy: m.policy,
		OnDecision: func(_ *pipeline.Spec, decision scaler.Decision) {
			if len(decision.Numbers.Stages) > 0 || decision.Action == scaler.Hold {
				e.Progress("%3.0f s, %s: %s", time.Since(start).Seconds(), m.Name, decision.Reason)
			}
		},
	}).Manage(ctx, engine.Spec(), engine.Plan(), engine)
}
