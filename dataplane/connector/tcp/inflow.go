package tcp

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
)

const (
	// A source that stops takes what has reached this machine: from each connection up to
	// lastBytes, which is more than the system holds for it, while it has waited less than lastWait.
	lastBytes = 16 << 20
	lastWait  = connector.Heartbeat
	// At an orderly stop it also takes what is on its way: until a peer is silent for orderlySilence, or for orderlyWait in all.
	orderlySilence, orderlyWait = 250 * time.Millisecond, time.Second
)

// inflow reads a connection, and gives io.EOF however that ends.
type inflow struct {
	conn *net.TCPConn
	// reading is done at the stop, and hungUp is closed soon after.
	reading context.Context
	hungUp  chan struct{}
	// broken is set if it ended other than by the peer's close.
	ended, broken bool
	// lateBytes and lateWait are what has been read and waited since the stop.
	lateBytes int
	lateWait  time.Duration
	// uncut is what has been read since the last chunk. long says that it has a token in longLines.
	uncut     int
	long      bool
	longLines chan struct{}
}

// setLong waits for its turn to read a long line, or gives that up.
func (i *inflow) setLong(long bool) {
	if long && !i.long {
		i.longLines <- struct{}{}
	} else if i.long && !long {
		<-i.longLines
	}
	i.long = long
}

func (i *inflow) Read(p []byte) (int, error) {
	if i.ended {
		return 0, io.EOF
	}
	i.setLong(i.uncut > longLineBytes)
	n, err := i.read(p)
	i.uncut += n
	i.ended, i.broken = err != nil, err != nil && !errors.Is(err, io.EOF)
	return n, nil
}

// hangUp is called at the stop. It ends the wait of a read under way and, if there is time, lets the peer
// see the end of the stream, so that one which looks for that can finish its line and leave.
func (i *inflow) hangUp() {
	_ = i.conn.SetReadDeadline(time.Now()) // Both fail only if the connection has ended.
	if i.isOrderly() {
		_ = i.conn.CloseWrite()
	}
	close(i.hungUp)
}

func (i *inflow) isOrderly() bool {
	return errors.Is(context.Cause(i.reading), connector.ErrOrderlyStop)
}

func (i *inflow) read(p []byte) (int, error) {
	if i.reading.Err() == nil {
		if n, err := i.conn.Read(p); !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
	}
	<-i.hungUp
	silence, wait := lastWait, lastWait
	if i.isOrderly() {
		silence, wait = orderlySilence, orderlyWait
	}
	if i.lateBytes >= lastBytes || i.lateWait >= wait {
		return 0, os.ErrDeadlineExceeded
	}
	began := time.Now()
	_ = i.conn.SetReadDeadline(began.Add(silence)) // The read fails too if this does.
	n, err := i.conn.Read(p)
	// A read that fills p did not wait for the peer, however long a busy machine took over it.
	if i.lateBytes += n; n < len(p) {
		i.lateWait += time.Since(began)
	}
	return n, err
}
