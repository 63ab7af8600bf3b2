package tcp

import (
	"errors"
	"io"
	"net"
	"os"
	"time"
)

// inflow reads a connection, and gives io.EOF however that ends.
type inflow struct {
	conn    net.Conn
	stopped func() error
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

func (i *inflow) read(p []byte) (int, error) {
	if i.stopped() == nil {
		return i.conn.Read(p)
	}
	if i.lateBytes >= lastBytes || i.lateWait >= lastWait {
		return 0, os.ErrDeadlineExceeded
	}
	began := time.Now()
	_ = i.conn.SetReadDeadline(began.Add(lastWait)) // The read fails too if this does.
	n, err := i.conn.Read(p)
	// A read that fills p did not wait for the peer, however long a busy machine took over it.
	if i.lateBytes += n; n < len(p) {
		i.lateWait += time.Since(began)
	}
	return n, err
}
