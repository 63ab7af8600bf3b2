package dataplane

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/dataplane/roster"
	"github.com/tsalps/tsalps/transport"
)

const (
	// A link asks for a sync every pulse, and is broken after silence without an answer.
	pulse   = time.Second
	silence = 5 * time.Second
)

// link carries one worker's mail to the tasks of another, and their credit back.
// The receiver never waits, since senders bound what is on its way, so a link is never stuck.
type link struct {
	part   *part
	worker string
	out    *mail.Outbox
	close  context.CancelFunc

	lock   sync.Mutex
	synced sync.Cond
	// asked and answered are the numbers of the last syncs.
	asked, answered uint64
}

func newLink(p *part, worker string, conn net.Conn) *link {
	open, closeLink := context.WithCancel(p.running)
	l := &link{part: p, worker: worker, out: mail.NewOutbox(open, p.threads, conn), close: closeLink}
	l.synced.L = &l.lock
	p.threads.Go(func() {
		if err := l.listen(conn); open.Err() == nil {
			p.end(&transport.Interruption{Worker: worker, Cause: err})
		}
	})
	p.threads.Go(func() {
		for p.threads.Sleep(open, pulse) == nil {
			l.ask()
		}
	})
	return l
}

func (l *link) listen(conn net.Conn) error {
	for frames := mail.NewFrameReader(conn); ; {
		if err := conn.SetReadDeadline(time.Now().Add(silence)); err != nil {
			return err
		}
		label, _, err := frames.Next()
		if err != nil {
			return err
		}
		if label.Kind == mail.Synced {
			l.lock.Lock()
			l.answered = label.Turn
			l.synced.Broadcast()
			l.lock.Unlock()
		} else if remote, ok := l.part.recipient(label.To).(*remoteTask); ok {
			remote.stage.pace.Adopt(int(label.Turn))
			remote.credit.Refund(&label)
		}
	}
}

// ask starts a sync, and returns its number.
func (l *link) ask() uint64 {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.asked++
	l.out.Send(mail.Label{Kind: mail.Sync, Turn: l.asked}, nil)
	return l.asked
}

// flush returns once all the mail that this part has sent is in its mailbox, or the job has ended.
func (p *part) flush() {
	p.lock.RLock()
	links := slices.SortedFunc(maps.Values(p.links), func(a, b *link) int { return strings.Compare(a.worker, b.worker) })
	p.lock.RUnlock()
	asked := make([]uint64, len(links))
	for i, l := range links {
		asked[i] = l.ask()
	}
	for i, l := range links {
		l.lock.Lock()
		p.threads.Await(p.running, &l.synced, func() bool { return l.answered >= asked[i] })
		l.lock.Unlock()
	}
}

// remoteTask stands for a task on another worker.
type remoteTask struct {
	id     roster.TaskID
	stage  *stage
	link   *link
	credit mail.Credit
}

func (r *remoteTask) post(m *mail.Message) time.Duration {
	defer m.Release()
	m.To = r.id
	waited := r.credit.Spend(r.stage.part.running, &m.Label, &r.stage.pace)
	r.link.out.Send(m.Label, &m.Batch)
	return waited
}

func (r *remoteTask) portionsAhead(round uint64) int { return r.credit.Portions(round, &r.stage.pace) }

// accept delivers what another worker's link brings, until it ends.
func (p *part) accept(conn net.Conn, frames *mail.FrameReader) error {
	open, hangUp := context.WithCancel(p.running)
	defer hangUp()
	back, synced, spoke := mail.NewOutbox(open, p.threads, conn), mail.Label{Kind: mail.Synced}, time.Now()
	for {
		label, payload, err := frames.Next()
		if err != nil {
			return err
		}
		if label.Kind == mail.Sync {
			synced.Turn, spoke = label.Turn, time.Now()
			back.Send(synced, nil)
			continue
		}
		if label.Kind == mail.Relayed || label.Kind == mail.CastPart {
			// No credit bounds these, so the next sync may lie far behind them. The last answer once more shows that the link lives.
			if time.Since(spoke) > pulse {
				spoke = time.Now()
				back.Send(synced, nil)
			}
			if err := p.receiveCast(&label, payload); err != nil {
				return err
			}
			continue
		}
		to, ok := p.recipient(label.To).(*task)
		if !ok || label.Kind >= mail.Phase {
			return fmt.Errorf("mail of kind %d came for task %d, which cannot take it", label.Kind, label.To)
		}
		m := p.parcels.Message(label.Kind)
		m.Label, m.From = label, back
		if err := m.Unpack(payload); err != nil {
			return err
		}
		to.receive(m)
	}
}
