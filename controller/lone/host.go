// Package lone stands in for a cluster where pipelines run in this process, as those of run and the demo do.
// It arranges them in groups, looks after those, and answers the API.
package lone

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/directory"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

const (
	poll = 10 * time.Millisecond
	// startPatience is how long a request waits for a pipeline's first plan.
	startPatience = time.Second
)

// Job is a pipeline's engine. What it can do beyond this is found out when that is asked for.
type Job interface {
	// Stop has it finish what it has read, and does not wait for that.
	Stop()
	Records() pipeline.RecordCounts
	Troubles() []pipeline.Trouble
	Warnings() []string
}

// Host implements api.Pipelines. It is safe for concurrent use.
type Host struct {
	*directory.Directory
	store *raftstore.Store

	// amending is held while the members of a group are changed.
	amending sync.Mutex

	mutex sync.Mutex
	// entries is by name. An entry stays when its pipeline has ended.
	entries map[string]*entry
}

// entry is one pipeline.
type entry struct {
	control *controller.Controller
	spec    *pipeline.Spec
	job     Job
	// ended is closed once phase and problem say how it ended.
	ended   chan struct{}
	phase   raftstore.Phase
	problem string
}

// New returns a host for pipelines whose controllers commit to store.
func New(store *raftstore.Store) *Host {
	h := &Host{store: store, entries: map[string]*entry{}}
	h.Directory = directory.New(store, jobs{h})
	return h
}

// Add shows a job that control manages, or is about to. Call end once, when the job has failed, finished or stopped.
func (h *Host) Add(control *controller.Controller, spec *pipeline.Spec, job Job) (end func(finished bool, failure error)) {
	e := &entry{control: control, spec: spec, job: job, ended: make(chan struct{})}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.entries[spec.Name] = e
	return e.end
}

func (e *entry) end(finished bool, failure error) {
	switch {
	case failure != nil:
		e.phase, e.problem = raftstore.Failed, failure.Error()
	case finished:
		e.phase = raftstore.Finished
	default:
		e.phase = raftstore.Stopped
	}
	close(e.ended)
}

func (e *entry) state() (phase raftstore.Phase, problem string) {
	select {
	case <-e.ended:
		return e.phase, e.problem
	default:
		return raftstore.Running, ""
	}
}

func (h *Host) find(name string) (*entry, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if e := h.entries[name]; e != nil {
		return e, nil
	}
	return nil, view.NoPipeline(name)
}

// all returns the entries in order of name.
func (h *Host) all() []*entry {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	entries := make([]*entry, 0, len(h.entries))
	for _, name := range slices.Sorted(maps.Keys(h.entries)) {
		entries = append(entries, h.entries[name])
	}
	return entries
}

// advisor returns that of the entry, which it has a few milliseconds after its start.
func (e *entry) advisor(ctx context.Context) (*controller.Advisor, error) {
	var advisor *controller.Advisor
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	if !e.await(ctx, func() bool { advisor = e.control.Managing(e.spec.Name); return advisor != nil }) {
		return nil, view.NoPlan(e.spec.Name)
	}
	return advisor, nil
}

// managed returns the pipeline that a user names, with its advisor.
func (h *Host) managed(ctx context.Context, name string) (*entry, *controller.Advisor, error) {
	e, err := h.find(name)
	if err != nil {
		return nil, nil, err
	}
	advisor, err := e.advisor(ctx)
	return e, advisor, err
}

// await reports whether done came to hold before the pipeline or the request ended.
func (e *entry) await(ctx context.Context, done func() bool) bool {
	for !done() {
		select {
		case <-e.ended:
			return done()
		case <-ctx.Done():
			return false
		case <-time.After(poll):
		}
	}
	return true
}
