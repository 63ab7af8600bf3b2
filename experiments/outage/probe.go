package outage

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

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/experiments/rig"
)

// probe feeds a pipeline records that say when they were sent, and times the rows that come back.
type probe struct {
	input   *os.File
	address string

	lock sync.Mutex
	rows int
	// delay and gap are the longest since the last collection.
	delay, gap time.Duration
	// heard is when the last row came, and sent when its record had been sent.
	heard, sent time.Time
}

// startProbe writes one record for each key to a file, and listens for rows until ctx ends.
func startProbe(ctx context.Context, path string, keys int) (*probe, error) {
	input, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = input.Close() }) // The file is about to be deleted.
	buffered := bufio.NewWriter(input)
	for key := range keys {
		fmt.Fprintf(buffered, `{"key":%d,"sent":0}`+"\n", key)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err = errors.Join(err, buffered.Flush()); err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	p := &probe{input: input, address: listener.Addr().String()}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go p.listen(conn)
		}
	}()
	return p, nil
}

// feed appends records of random keys, each dated when it was due, until ctx ends.
func (p *probe) feed(ctx context.Context, keys, rate int) error {
	var lines []byte
	for due := time.Now(); connector.Sleep(ctx, time.Millisecond) == nil; lines = lines[:0] {
		for now := time.Now(); due.Before(now); due = due.Add(time.Second / time.Duration(rate)) {
			lines = fmt.Appendf(lines, `{"key":%d,"sent":%d}`+"\n", rand.IntN(keys), due.UnixNano())
		}
		if _, err := p.input.Write(lines); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (p *probe) listen(conn net.Conn) {
	defer conn.Close() //nolint:errcheck // It is only read.
	for rows := bufio.NewScanner(conn); rows.Scan(); {
		// The time is the row's last field. A row that a kill cut short has no brace.
		row, whole := bytes.CutSuffix(rows.Bytes(), []byte("}"))
		if sent, err := strconv.ParseInt(string(row[bytes.LastIndexByte(row, ':')+1:]), 10, 64); err == nil && whole {
			p.hear(sent)
		}
	}
}

func (p *probe) hear(sent int64) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.rows++; sent != 0 {
		now := time.Now()
		p.sent = time.Unix(0, sent)
		p.delay, p.gap, p.heard = max(p.delay, now.Sub(p.sent)), max(p.gap, now.Sub(p.heard)), now
	}
}

// collect returns the longest that a record took to come back, and the longest silence, since the last call.
func (p *probe) collect() (delay, gap time.Duration) {
	p.lock.Lock()
	defer p.lock.Unlock()
	delay, gap, p.delay, p.gap = p.delay, p.gap, 0, 0
	return delay, gap
}

func (p *probe) hasSeen(rows int) error {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.rows < rows {
		return fmt.Errorf("only %d of %d rows have come", p.rows, rows)
	}
	return nil
}

// awaitCaughtUp returns once a record that was sent after the call has come back promptly.
func (p *probe) awaitCaughtUp(ctx context.Context) error {
	const prompt = 50 * time.Millisecond
	began := time.Now()
	return rig.Await(ctx, func() error {
		p.lock.Lock()
		defer p.lock.Unlock()
		if p.sent.Before(began) || p.heard.Sub(p.sent) > prompt {
			return errors.New("the pipeline has not caught up")
		}
		return nil
	})
}
