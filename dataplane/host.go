package dataplane

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector/file/follow"
	"github.com/tsalps/tsalps/dataplane/linker"
	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/threads"
	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport"
)

// ErrSuperseded ends the part of a job that is no longer meant to run.
var ErrSuperseded = errors.New("this attempt is no longer the pipeline's current one")

// Host runs a worker's parts of jobs, whichever worker leads them.
type Host struct {
	// Code has the users' code of this process. Set it before the first job.
	Code *linker.Linker

	// Memory is nil to keep all state in memory. It may be set until the first job comes.
	Memory *statemgr.Budget

	watcher   follow.Watcher
	network   network
	threads   threads.Scheduler
	self      transport.Worker
	openStore func(url string) (blob.Store, error)

	lock sync.Mutex
	// parts holds the latest that each pipeline has had here, which may have ended.
	parts map[string]hosted
}

type hosted struct {
	*part
	// index is that of the assignment.
	index uint64
}

// invitation asks a worker to take part in a job.
type invitation struct {
	Job        transport.Job
	Index      uint64
	Definition pipeline.Definition
	Store      string
}

// greeting is the first line on a link.
type greeting struct {
	Job   transport.Job
	Leads bool
}

// NewHost serves other workers on node, until that is closed.
func NewHost(node *transport.Node, self transport.Worker, openStore func(url string) (blob.Store, error)) *Host {
	h := &Host{network: port{node}, threads: threads.Runtime{}, self: self, openStore: openStore, parts: map[string]hosted{}}
	port{node}.serve(h)
	return h
}

// Keep ends every part that is not wanted, given its job and the index of its assignment.
func (h *Host) Keep(wanted func(job transport.Job, index uint64) bool) {
	h.lock.Lock()
	defer h.lock.Unlock()
	for name, hosted := range h.parts {
		if !wanted(hosted.id, hosted.index) {
			hosted.end(ErrSuperseded)
			delete(h.parts, name)
		}
	}
}

func (h *Host) join(_ context.Context, invited invitation) (transport.Worker, error) {
	spec, err := invited.Definition.Parse()
	if err != nil {
		return h.self, err
	}
	store, err := h.openStore(invited.Store)
	if err != nil {
		return h.self, err
	}
	return h.self, h.add(newPart(context.Background(), invited.Job, spec, h, store), invited.Index)
}

// add replaces the pipeline's part, unless that is of a later attempt.
func (h *Host) add(p *part, index uint64) error {
	h.lock.Lock()
	defer h.lock.Unlock()
	if earlier, ok := h.parts[p.id.Pipeline]; ok && earlier.id.Attempt > p.id.Attempt {
		return ErrSuperseded
	} else if ok {
		earlier.end(ErrSuperseded)
	}
	h.parts[p.id.Pipeline] = hosted{p, index}
	context.AfterFunc(p.running, func() {
		h.lock.Lock()
		defer h.lock.Unlock()
		// The state is freed, and the attempt's number stays to fence earlier ones.
		if h.parts[p.id.Pipeline].part == p {
			h.parts[p.id.Pipeline] = hosted{&part{id: p.id, running: p.running, end: p.end}, index}
		}
	})
	return nil
}

func (h *Host) partOf(job transport.Job) (*part, error) {
	h.lock.Lock()
	defer h.lock.Unlock()
	hosted, ok := h.parts[job.Pipeline]
	if !ok || hosted.id != job {
		return nil, fmt.Errorf("worker %s has no part in attempt %d", h.self.Name, job.Attempt)
	}
	return hosted.part, context.Cause(hosted.running)
}

func (h *Host) dial(ctx context.Context, address string, hello greeting) (net.Conn, error) {
	conn, err := h.network.dial(ctx, address)
	if err != nil {
		return nil, err
	}
	if err := json.NewEncoder(conn).Encode(hello); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// welcome serves a link from another worker. A part ends with the link from its lead.
func (h *Host) welcome(conn net.Conn) {
	defer conn.Close() //nolint:errcheck // The other side learns all that it needs from the close.
	var hello greeting
	reader := bufio.NewReader(conn)
	if conn.SetReadDeadline(time.Now().Add(silence)) != nil {
		return
	}
	line, err := reader.ReadSlice('\n')
	if errors.Join(err, json.Unmarshal(line, &hello), conn.SetReadDeadline(time.Time{})) != nil {
		return
	}
	if p, err := h.partOf(hello.Job); err == nil {
		if err := p.accept(conn, mail.NewFrameReader(reader)); hello.Leads {
			p.end(err)
		}
	}
}
