package density

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline/sleep"
)

// The targets for a node with all its rules.
const (
	memoryBound                         = 2 << 30
	idleBound                           = 0.02
	applyBound, restartBound, editBound = time.Minute, 30 * time.Second, 100 * time.Millisecond
	timedEdits                          = 11
)

// biography is what was measured in the life of a node.
type biography struct {
	apply, restart time.Duration
	// edits is in order of length.
	edits     []time.Duration
	idleCores float64
	// first is the load after the apply, second the one after the restart, and third the one beside the edits.
	first, second, third outcome
}

// life applies the rules as one plain file, loads them, lets them idle, kills and restarts their node, and edits one.
func (l *lab) life(ctx context.Context, feed string) error {
	s, err := l.stage(ctx, feed, l.Rules, l.Rate)
	if err != nil {
		return err
	}
	defer s.close()
	b, err := s.live(ctx, l.Duration)
	if err != nil {
		return err
	}
	l.noteHeld(feed, b.first)
	l.judgeLife(feed, b)
	columns := outcomeColumns()
	return l.table(feed, [][]string{
		columns.Names("load"),
		columns.Row(b.first, "after apply"), columns.Row(b.second, "after kill -9"), columns.Row(b.third, "beside edits"),
	})
}

func (s *scene) live(ctx context.Context, length time.Duration) (b biography, err error) {
	file, err := s.plainFile("")
	if err != nil {
		return b, err
	}
	if b.apply, err = s.deploy(ctx, file); err != nil {
		return b, err
	}
	if b.first, err = s.load(ctx, length); err != nil {
		return b, err
	}
	if b.idleCores, err = s.idle(ctx, length); err != nil {
		return b, err
	}
	if b.restart, err = s.restart(ctx); err != nil {
		return b, err
	}
	// Its rows are right only if the rules' half-filled windows have come back.
	if b.second, err = s.load(ctx, length/3); err != nil {
		return b, err
	}
	b.third, err = s.loadBeside(ctx, length/10, func() (err error) {
		b.edits, err = s.timeEdits(ctx)
		return err
	})
	return b, err
}

// idle lets the node come to rest, and returns the cores that it then takes.
func (s *scene) idle(ctx context.Context, length time.Duration) (float64, error) {
	if err := sleep.For(ctx, length/6); err != nil {
		return 0, err
	}
	return s.server.Cores(func() error { return sleep.For(ctx, length/3) })
}

// restart returns the time from a kill until all rules run again.
func (s *scene) restart(ctx context.Context) (time.Duration, error) {
	s.ledger.noteCrash()
	began := time.Now()
	s.server.Kill()
	if err := s.server.Start(); err != nil {
		return 0, err
	}
	err := s.awaitRunning(ctx, 1)
	return time.Since(began), err
}

// loadBeside is load while something else is done.
func (s *scene) loadBeside(ctx context.Context, length time.Duration, other func() error) (outcome, error) {
	c, done := s.compose(length), make(chan error)
	go func() { done <- other() }()
	o, err := s.play(ctx, c, rowPatience)
	return o, errors.Join(err, <-done)
}

func (s *scene) timeEdits(ctx context.Context) (times []time.Duration, err error) {
	for edit := range timedEdits {
		took, err := s.editByCommand(ctx, 2+edit)
		if err != nil {
			return nil, err
		}
		times = append(times, took)
	}
	slices.Sort(times)
	return times, nil
}

func (l *lab) judgeLife(feed string, b biography) {
	judge, peak, edit := l.targets.Judge, max(b.first.Peak, b.third.Peak), b.edits[len(b.edits)/2]
	judge(feed, "memory within 2 GiB", peak <= memoryBound, "%.0f MiB at its peak, with %d rules", mebibytes(peak), l.Rules)
	judge(feed, "p99 under 100 ms", b.first.p99 < latencyBound, "%.1f ms at %d messages a second", milliseconds(b.first.p99), l.Rate)
	l.judgeRows(feed, b.first, b.second, b.third)
	judge(feed, "idle under 2% of a core", b.idleCores < idleBound, "%.1f%%", 100*b.idleCores)
	judge(feed, "apply all in 60 s", b.apply <= applyBound, "%.1f s", b.apply.Seconds())
	judge(feed, "restart and resume all in 30 s", b.restart <= restartBound, "%.1f s", b.restart.Seconds())
	judge(feed, "edit one in 100 ms", edit <= editBound, "%.0f ms, and %.0f ms at worst of %d",
		milliseconds(edit), milliseconds(slices.Max(b.edits)), len(b.edits))
}
