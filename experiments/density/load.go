package density

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tsalps/tsalps/experiments/figure"
	"github.com/tsalps/tsalps/experiments/rig"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

// rowPatience is how long a load waits for its next missing row, before it takes the rest for lost.
const rowPatience = 30 * time.Second

// script is the messages of a load, made beforehand so that sending them costs next to nothing.
type script struct {
	// Message i is framed[ends[i]:ends[i+1]].
	framed []byte
	ends   []int
	// rows has the time at which the message that brings each about is due.
	rows map[string]time.Duration
	gap  time.Duration
}

// outcome is how the rules bore a load.
type outcome struct {
	account
	rules, messages int
	cores           float64
	rig.Usage
}

func (s *scene) compose(length time.Duration) *script {
	c := &script{ends: []int{0}, rows: map[string]time.Duration{}, gap: time.Second / time.Duration(s.twin.rate)}
	var message []byte
	for due := time.Duration(0); due < length; due += c.gap {
		r, rows := s.twin.next()
		device := deviceName(r.device)
		message = appendMessage(message[:0], device, r)
		c.framed = s.feed.frame(c.framed, device, message)
		c.ends = append(c.ends, len(c.framed))
		for _, row := range rows {
			c.rows[row] = due
		}
	}
	return c
}

// load sends messages at the twin's rate, and waits for their rows.
func (s *scene) load(ctx context.Context, length time.Duration) (outcome, error) {
	return s.play(ctx, s.compose(length), rowPatience)
}

// play counts latency from when a message is due, so that a stall of the sender hides nothing.
func (s *scene) play(ctx context.Context, c *script, patience time.Duration) (o outcome, err error) {
	o.rules, o.messages = len(s.twin.rules), len(c.ends)-1
	if o.cores, err = s.server.Cores(func() error {
		for start, sent := s.ledger.open(c.rows), 0; sent < o.messages; {
			due := min(int(time.Since(start)/c.gap)+1, o.messages)
			if _, err := s.feed.input.Write(c.framed[c.ends[sent]:c.ends[due]]); err != nil {
				return err
			}
			if sent = due; sleep.For(ctx, time.Millisecond) != nil {
				return ctx.Err()
			}
		}
		return nil
	}); err != nil {
		return o, err
	}
	for left, heard := -1, time.Now(); left != 0 && time.Since(heard) < patience && ctx.Err() == nil; time.Sleep(time.Millisecond) {
		if now := s.ledger.outstanding(); now != left {
			left, heard = now, time.Now()
		}
	}
	o.account = s.ledger.close()
	o.Usage, err = s.server.Usage()
	return o, errors.Join(err, ctx.Err())
}

func milliseconds(length time.Duration) float64 { return length.Seconds() * 1000 }

func outcomeColumns() figure.Columns[outcome] {
	column := func(name string, decimals int, of func(outcome) float64) figure.Column[outcome] {
		return figure.Column[outcome]{Name: name, Decimals: decimals, Of: of}
	}
	return figure.Columns[outcome]{
		column("rules", 0, func(o outcome) float64 { return float64(o.rules) }),
		column("messages", 0, func(o outcome) float64 { return float64(o.messages) }),
		column("rows", 0, func(o outcome) float64 { return float64(o.rows) }),
		column("missing", 0, func(o outcome) float64 { return float64(o.missing) }),
		column("wrong", 0, func(o outcome) float64 { return float64(o.wrong) }),
		column("median ms", 1, func(o outcome) float64 { return milliseconds(o.median) }),
		column("p99 ms", 1, func(o outcome) float64 { return milliseconds(o.p99) }),
		column("worst ms", 1, func(o outcome) float64 { return milliseconds(o.worst) }),
		column("cores", 2, func(o outcome) float64 { return o.cores }),
		column("peak MiB", 0, func(o outcome) float64 { return mebibytes(o.Peak) }),
	}
}

// judgeRows adds the target that every row of some loads came, and no other.
func (l *lab) judgeRows(part string, outcomes ...outcome) {
	var all account
	for _, o := range outcomes {
		all.rows, all.missing, all.wrong = all.rows+o.rows, all.missing+o.missing, all.wrong+o.wrong
		if all.example == "" && o.example != "" {
			all.example = fmt.Sprintf(" (%+.80q)", o.example)
		}
	}
	l.targets.Judge(part, "nothing dropped", all.right() && all.rows > 0,
		"%d rows as the twin has them, %d missing, %d wrong%s", all.rows, all.missing, all.wrong, all.example)
}

// noteHeld remembers the most rules that have kept up on a feed.
func (l *lab) noteHeld(feed string, o outcome) {
	if o.held() {
		l.held[feed] = max(l.held[feed], o.rules)
	}
}
