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
	out    *outbox
	close  context.CancelFunc

	lock   sync.Mutex
	synced sync.Cond
	// asked and answered are the numbers of the last syncs.
	asked, answered uint64
}

func newLink(p *part, worker string, conn net.Conn) *link {
	open, closeLink := context.WithCancel(p.running)
	l := &link{part: p, worker: worker, out: newOutbox(open, p.threads, conn), close: closeLink}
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
	for frames := newFrameReader(conn); ; {
		if err := conn.SetReadDeadline(time.Now().Add(silence)); err != nil {
			return err
		}
		label, _, err := frames.next()
		if err != nil {
			return err
		}
		if label.Kind == kindSynced {
			l.lock.Lock()
			l.answered = label.Turn
			l.synced.Broadcast()
			l.lock.Unlock()
		} else if remote, ok := l.part.recipient(label.To).(*remoteTask); ok {
			remote.stage.pace.adopt(int(label.Turn))
			remote.credit.refund(&label)
		}
	}
}

// ask starts a sync, and returns its number.
func (l *link) ask() uint64 {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.asked++
	l.out.send(label{Kind: kindSync, Turn: l.asked}, nil)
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
	credit credit
}

func (r *remoteTask) post(m *mail) time.Duration {
	defer m.release()
	m.To = r.id
	waited := r.credit.spend(r.stage.part.running, &m.label, &r.stage.pace)
	r.link.out.send(m.label, &m.batch)
	return waited
}

func (r *remoteTask) portionsAhead(round uint64) int { return r.credit.portions(round, &r.stage.pace) }

// accept delivers what another worker's link brings, until it ends.
func (p *part) accept(conn net.Conn, frames *frameReader) error {
	open, hangUp := context.WithCancel(p.running)
	defer hangUp()
	back, synced, spoke := newOutbox(open, p.threads, conn), label{Kind: kindSynced}, time.Now()
	for {
		label, payload, err := frames.next()
		if err != nil {
			return err
		}
		if label.Kind == kindSync {
			synced.Turn, spoke = label.Turn, time.Now()
			back.send(synced, nil)
			continue
		}
		if label.Kind == kindRelayed || label.Kind == kindCastPart {
			// No credit bounds these, so the next sync may lie far behind them. The last answer once more shows that the link lives.
			if time.Since(spoke) > pulse {
				spoke = time.Now()
				back.send(synced, nil)
			}
			if err := p.receiveCast(&label, payload); err != nil {
				return err
			}
			continue
		}
		to, ok := p.recipient(label.To).(*task)
		if !ok || label.Kind >= kindPhase {
			return fmt.Errorf("mail of kind %d came for task %d, which cannot take it", label.Kind, label.To)
		}
		m := p.parcels.mail(label.Kind)
		m.label, m.from = label, back
		if err := m.unpack(payload); err != nil {
			return err
		}
		to.receive(m)
	}
}
