package mail

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/threads"
)

// Outbox writes frames to a connection without making their senders wait. What comes during one write goes in the next.
type Outbox struct {
	lock    sync.Mutex
	pending []byte
	wake    chan struct{}
}

// NewOutbox closes conn when a write fails or ctx ends, which its reader then notices.
func NewOutbox(ctx context.Context, scheduler threads.Scheduler, conn net.Conn) *Outbox {
	o := &Outbox{wake: make(chan struct{}, 1)}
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

// Send adds a frame, as AppendFrame makes it.
func (o *Outbox) Send(l Label, batch *record.Batch, tail ...byte) {
	defer threads.Wake(o.wake)
	o.lock.Lock()
	defer o.lock.Unlock()
	o.pending = AppendFrame(o.pending, l, batch, tail...)
}

// Refund gives back the credit of mail, with the portion that its stage now wants.
func (o *Outbox) Refund(l Label, portion int) {
	if l.Units > 0 {
		l.Kind, l.Turn = Refund, uint64(portion)
		o.Send(l, nil)
	}
}
