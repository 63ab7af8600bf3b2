package dataplane

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/threads"
)

// mostFrameBytes is far above the largest mail, which is a few lines of the longest kind, and the answers to a broadcast.
const mostFrameBytes = 1 << 30

// outbox writes frames to a connection without making their senders wait. What comes during one write goes in the next.
type outbox struct {
	lock    sync.Mutex
	pending []byte
	wake    chan struct{}
}

// newOutbox closes conn when a write fails or ctx ends, which its reader then notices.
func newOutbox(ctx context.Context, scheduler threads.Scheduler, conn net.Conn) *outbox {
	o := &outbox{wake: make(chan struct{}, 1)}
	ctx, failed := context.WithCancel(ctx)
	scheduler.Go(func() {
		scheduler.Receive(ctx, nil)
		// The deadline frees a write to a frozen peer. Nothing is to be done about errors here.
		_, _ = conn.SetDeadline(time.Now()), conn.Close()
	})
	scheduler.Go(func() {
		defer failed()
		var writing []byte
		for err := error(nil); err == nil && scheduler.Receive(ctx, o.wake); _, err = conn.Write(writing) {
			o.lock.Lock()
			writing, o.pending = o.pending, writing[:0]
			o.lock.Unlock()
		}
	})
	return o
}

// send adds a frame. Its payload is a batch, unless that is nil, and then some bytes.
func (o *outbox) send(l label, batch *record.Batch, tail ...byte) {
	defer connector.Wake(o.wake)
	o.lock.Lock()
	defer o.lock.Unlock()
	o.pending, _ = binary.Append(o.pending, binary.LittleEndian, &frameHead{Label: l}) // Its size is fixed.
	start := len(o.pending)
	if batch != nil {
		o.pending = append(batch.Encode(o.pending), batch.Origin.Preamble...)
	}
	o.pending = append(o.pending, tail...)
	binary.LittleEndian.PutUint32(o.pending[start-4:], uint32(len(o.pending)-start))
}

// refund gives back the credit of mail, with the portion that its stage now wants.
func (o *outbox) refund(l label, portion int) {
	if l.Units > 0 {
		l.Kind, l.Turn = kindCredit, uint64(portion)
		o.send(l, nil)
	}
}

// unpack gives mail the batch in a frame's payload.
func (m *mail) unpack(payload []byte) error {
	batch, preamble, err := record.Decode(payload, m.arena)
	batch.Origin.Preamble = string(preamble)
	m.batch = batch
	return err
}

// frameHead is followed by Length bytes: a batch, and the preamble of its origin.
type frameHead struct {
	Label  label
	Length uint32
}

type frameReader struct {
	reader  *bufio.Reader
	payload bytes.Buffer
}

func newFrameReader(conn io.Reader) *frameReader { return &frameReader{reader: bufio.NewReader(conn)} }

// next returns a frame, whose payload lives until the next call.
func (f *frameReader) next() (label, []byte, error) {
	var head frameHead
	if err := binary.Read(f.reader, binary.LittleEndian, &head); err != nil {
		return label{}, nil, err
	}
	if head.Length > mostFrameBytes {
		return label{}, nil, errors.New("a frame is too long")
	}
	f.payload.Reset() // It grows with what comes, and not with what a length promises.
	_, err := io.CopyN(&f.payload, f.reader, int64(head.Length))
	return head.Label, f.payload.Bytes(), err
}
