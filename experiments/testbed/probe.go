package testbed

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/tsalps/tsalps/experiments/rig"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

// prompt is the most that a record takes to come back from a pipeline that has no backlog.
const prompt = 50 * time.Millisecond

// Probe feeds a pipeline records {key, sent} through a file, and times the rows that come back
// over TCP. Their last field must be the latest "sent" of the records that they stand for.
type Probe struct {
	// Address is where the pipeline is to write.
	Address string
	input   *os.File
	keys    int
	// born is what the times in records count from, in microseconds.
	born time.Time

	lock sync.Mutex
	rows int
	// delay and gap are the longest since the last collection.
	delay, gap time.Duration
	// heard is when the last row came, and sent when its record had been sent.
	heard, sent time.Time
	// latest is the last connection, which each attempt makes anew.
	latest *Comeback
}

// Comeback is when an attempt connected, when its first row came, and its first that was prompt. The last two may be zero.
type Comeback struct{ Connected, Resumed, CaughtUp time.Time }

// StartProbe writes one record for each key to a file, and listens for rows. It removes the file when ctx ends.
func StartProbe(ctx context.Context, path string, keys int) (*Probe, error) {
	input, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _, _ = input.Close(), os.Remove(path) }) // Its directory goes in any case.
	buffered := bufio.NewWriter(input)
	for key := range keys {
		_, _ = buffered.Write(appendRecord(buffered.AvailableBuffer(), key, 0)) // Flush tells.
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err = errors.Join(err, buffered.Flush()); err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	p := &Probe{Address: listener.Addr().String(), input: input, keys: keys, born: time.Now(), latest: new(Comeback)}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			attempt := &Comeback{Connected: time.Now()}
			p.lock.Lock()
			p.latest = attempt
			p.lock.Unlock()
			go p.listen(conn, attempt)
		}
	}()
	return p, nil
}

func appendRecord(lines []byte, key int, sent time.Duration) []byte {
	lines = strconv.AppendInt(append(lines, `{"key":`...), int64(key), 10)
	return append(strconv.AppendInt(append(lines, `,"sent":`...), sent.Microseconds(), 10), "}\n"...)
}

// Feed appends records of random keys, each dated when it was due, until ctx ends.
// rate gives the records a second, at least 1, by the time since the call.
func (p *Probe) Feed(ctx context.Context, rate func(time.Duration) float64) error {
	var lines []byte
	began := time.Since(p.born)
	for due := began; sleep.For(ctx, time.Millisecond) == nil; lines = lines[:0] {
		now := time.Since(p.born)
		for pause := time.Duration(float64(time.Second) / rate(now-began)); due < now; due += pause {
			lines = appendRecord(lines, rand.IntN(p.keys), due)
		}
		if _, err := p.input.Write(lines); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (p *Probe) listen(conn net.Conn, attempt *Comeback) {
	defer conn.Close() //nolint:errcheck // It is only read.
	for rows := bufio.NewScanner(conn); rows.Scan(); {
		// A row that a kill cut short has no brace.
		row, whole := bytes.CutSuffix(rows.Bytes(), []byte("}"))
		if sent, err := strconv.ParseInt(string(row[bytes.LastIndexByte(row, ':')+1:]), 10, 64); err == nil && whole {
			p.hear(time.Duration(sent)*time.Microsecond, attempt)
		}
	}
}

func (p *Probe) hear(sent time.Duration, attempt *Comeback) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.rows++; sent == 0 {
		return
	}
	now := time.Now()
	p.sent = p.born.Add(sent)
	p.delay, p.gap, p.heard = max(p.delay, now.Sub(p.sent)), max(p.gap, now.Sub(p.heard)), now
	if attempt.Resumed.IsZero() {
		attempt.Resumed = now
	}
	if attempt.CaughtUp.IsZero() && now.Sub(p.sent) <= prompt {
		attempt.CaughtUp = now
	}
}

// Collect returns the longest that a record took to come back, and the longest silence, since the last call.
func (p *Probe) Collect() (delay, gap time.Duration) {
	p.lock.Lock()
	defer p.lock.Unlock()
	delay, gap, p.delay, p.gap = p.delay, p.gap, 0, 0
	return delay, gap
}

// await returns once unmet, which is called with the lock held, has no objection.
func (p *Probe) await(ctx context.Context, unmet func() error) error {
	return rig.Await(ctx, func() error {
		p.lock.Lock()
		defer p.lock.Unlock()
		return unmet()
	})
}

// AwaitRows returns once so many have come.
func (p *Probe) AwaitRows(ctx context.Context, rows int) error {
	return p.await(ctx, func() error {
		if p.rows < rows {
			return fmt.Errorf("only %d of %d rows have come", p.rows, rows)
		}
		return nil
	})
}

// AwaitCaughtUp returns once a record that was sent after the call has come back within prompt.
func (p *Probe) AwaitCaughtUp(ctx context.Context) error {
	began := time.Now()
	return p.await(ctx, func() error {
		if p.sent.Before(began) || p.heard.Sub(p.sent) > prompt {
			return errors.New("the pipeline has not caught up")
		}
		return nil
	})
}

// AwaitComeback returns once an attempt that connected after a failure has caught up, or with what there is when ctx ends.
func (p *Probe) AwaitComeback(ctx context.Context, failure time.Time) (comeback Comeback) {
	_ = p.await(ctx, func() error { // The times that are zero tell.
		if p.latest.Connected.After(failure) {
			comeback = *p.latest
		}
		if comeback.CaughtUp.IsZero() {
			return errors.New("no new attempt has caught up")
		}
		return nil
	})
	return comeback
}
