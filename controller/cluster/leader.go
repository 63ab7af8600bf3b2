package cluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tsalps/tsalps/controller/cluster/health"
	"github.com/tsalps/tsalps/controller/cluster/spare"
	"github.com/tsalps/tsalps/controller/directory"
	"github.com/tsalps/tsalps/controller/grouping"
	"github.com/tsalps/tsalps/controller/provision"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/statemgr/blob"
)

const (
	// callTimeout bounds a call to a worker or another server, other than a heartbeat.
	callTimeout = 3 * time.Second
	retryPause  = 100 * time.Millisecond
)

// leader is a controller for one term.
type leader struct {
	*Controller
	term      context.Context
	roster    *roster
	directory *directory.Directory
	// changing is held from reading the state until a change to it is committed, since pipelines compete for slots.
	changing sync.Locker
	// submitting is held, before changing, by users who edit or delete members. It is held while their files are parsed.
	submitting sync.Locker
	// changed is raised by each commit but those of checkpoints.
	changed    signal
	routines   routines
	queues     queues
	usage      coreUsage
	prediction prediction[outages]
	trials     *spare.Trials
	// tuningTurns and tuningRoom are for the pipelines that tune themselves.
	tuningTurns chan struct{}
	tuningRoom  prediction[int]
	// flinkTrials has the latest *trials.Environment of each pipeline that has tuned itself on Flink, by name.
	flinkTrials sync.Map
	// keeper sizes the workers, and flinkKeepers the TaskManagers.
	keeper       *provision.Autoscaler
	flinkKeepers []*provision.Autoscaler

	mutex sync.Mutex
	// reconcilers is by the pipeline's id.
	reconcilers map[string]*reconciler
}

// lead returns when the term and all that it started have ended.
func (c *Controller) lead(term context.Context) error {
	l, err := c.takeOffice(term)
	if err != nil {
		return err
	}
	l.keeper = l.keep(workerPool{l}, c.config.Workers)
	for _, supply := range c.config.TaskManagers {
		l.flinkKeepers = append(l.flinkKeepers, l.keep(taskManagers{l, supply}, supply.Supply))
	}
	l.spawn(func() { l.trials.Admit(term) })
	l.spawn(func() { l.trials.Sweep(term) })
	c.leader.Store(l)
	c.log.Info("leading", "cluster", c.store.Cluster(), "pipelines", l.pipelines(), "workers", len(l.roster.fleet().Workers))
	<-term.Done()
	c.leader.Store(nil)
	l.routines.wait()
	c.log.Info("no longer leading")
	return nil
}

// takeOffice starts the heartbeats of the workers that the log has, and the reconcilers of its pipelines.
func (c *Controller) takeOffice(term context.Context) (*leader, error) {
	if err := c.store.Advance(term); err != nil {
		return nil, err
	}
	l := &leader{
		Controller: c, term: term, queues: newQueues(), reconcilers: map[string]*reconciler{},
		tuningTurns: make(chan struct{}, tunedAtOnce),
		changing:    c.threads.NewMutex(), submitting: c.threads.NewMutex(),
	}
	l.trials = spare.NewTrials(trialHost{l}, c.node, c.store)
	// The first server must have its store in force before it takes a pipeline. Join reports a refusal.
	if _, err := l.configure(term, raftstore.Settings{Store: c.config.StoreURL}); err != nil {
		return nil, err
	}
	state := c.store.Export()
	if err := c.store.Verify(term); err != nil { // A successor's entries would date the roll ahead of that one's.
		return nil, err
	}
	records := inOrder(state.Pipelines)
	l.roster, l.directory = newRoster(l, state.Index, records), directory.New(c.store, jobs{l})
	l.changing.Lock() // The first heartbeats may find new processes to enlist.
	for _, worker := range inOrder(state.Workers) {
		l.roster.admit(worker, health.State{})
	}
	l.changing.Unlock()
	l.roster.probe(term)
	// Reconcilers commit nothing until this is done, so the records are still current.
	return l, l.exclusively(func() error {
		for _, record := range records {
			l.reconcilerOf(record)
		}
		return l.stakeClaims(term, records)
	})
}

// inOrder returns values in order of their names, so that what is done with them can be replayed.
func inOrder[Name cmp.Ordered, T any](byName map[Name]T) []T {
	values := make([]T, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		values = append(values, byName[name])
	}
	return values
}

// spawn runs work beside the caller. The term waits for it.
func (l *leader) spawn(work func()) { l.routines.start(l.threads, work) }

// keep has a fleet follow its tasks for the rest of the term.
func (l *leader) keep(machines provision.Fleet, supply provision.Supply) *provision.Autoscaler {
	keeper := provision.NewAutoscaler(machines, supply, l.log)
	l.spawn(func() { keeper.Run(l.term) })
	return keeper
}

// reconcilerOf returns a pipeline's reconciler, and starts it if need be.
func (l *leader) reconcilerOf(record raftstore.Pipeline) *reconciler {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	r := l.reconcilers[record.ID]
	if r == nil {
		r = newReconciler(l, record)
		l.reconcilers[record.ID] = r
		l.spawn(func() {
			r.run()
			l.mutex.Lock()
			defer l.mutex.Unlock()
			delete(l.reconcilers, record.ID)
		})
	}
	return r
}

func (l *leader) wakeAll() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, r := range l.reconcilers {
		r.wakeUp(r.idle.Load())
	}
}

func (l *leader) specOf(record raftstore.Pipeline) (*pipeline.Spec, error) {
	return l.reconcilerOf(record).parse(record)
}

func (l *leader) blobs() (blob.Store, error) { return l.openBlobs(l.store.Settings().Store) }

// find returns the pipeline that a user names.
func (l *leader) find(name string) (raftstore.Pipeline, error) {
	record, exists := l.store.Pipeline(name)
	if !exists || record.Wanted == raftstore.WantDeleted {
		return record, view.NoPipeline(name)
	}
	return record, nil
}

// eachActive visits the pipelines that take slots, or may be about to, in order of name.
func (l *leader) eachActive(visit func(raftstore.Pipeline)) {
	for _, name := range l.roster.activeNames() {
		if record, exists := l.store.Pipeline(name); exists {
			visit(record)
		}
	}
}

// exclusively runs change while nothing else changes pipelines or workers.
func (l *leader) exclusively(change func() error) error {
	l.changing.Lock()
	defer l.changing.Unlock()
	if err := l.term.Err(); err != nil {
		return err
	}
	return change()
}

// await asks done after each commit, until it says yes or fails.
func (l *leader) await(ctx context.Context, done func() (bool, error)) error {
	for {
		changed := l.changed.next(context.Background())
		if ok, err := done(); ok || err != nil {
			return err
		}
		if !l.threads.Receive(ctx, changed.Done()) {
			return ctx.Err()
		}
	}
}

// awaitPipeline returns a pipeline once done holds for it.
func (l *leader) awaitPipeline(
	ctx context.Context, name string, done func(raftstore.Pipeline) bool,
) (record raftstore.Pipeline, err error) {
	err = l.await(ctx, func() (bool, error) {
		record, err = l.find(name)
		return err == nil && done(record), err
	})
	return record, err
}

// stakeClaims gives the records of earlier formats their claims.
func (l *leader) stakeClaims(ctx context.Context, records []raftstore.Pipeline) error {
	var batch raftstore.Batch
	for _, record := range records {
		if record.Group || record.Source != "" || len(record.Claims) > 0 || record.Wanted == raftstore.WantDeleted {
			continue
		}
		if spec, err := l.specOf(record); err == nil {
			if record.Claims, record.Decisions = grouping.ClaimsOf(spec.Written()), nil; len(record.Claims) > 0 {
				batch.Pipelines = append(batch.Pipelines, record)
			}
		}
	}
	return l.change(ctx, batch)
}

// configure takes the settings that a server was given, or says why they cannot be the cluster's.
func (l *leader) configure(ctx context.Context, given raftstore.Settings) (refusal string, err error) {
	err = l.exclusively(func() error {
		current := l.store.Settings()
		next := raftstore.Settings{Store: cmp.Or(given.Store, current.Store), Costs: cmp.Or(given.Costs, current.Costs)}
		switch {
		case next == current:
			return nil
		case next.Store != current.Store && (current.Store != "" || !l.store.Empty()):
			refusal = fmt.Sprintf("the cluster keeps its checkpoints in %s, not %s: leave out --store, or start a new cluster",
				cmp.Or(current.Store, "the servers' disks"), given.Store)
			return nil
		}
		return l.store.Configure(ctx, next)
	})
	return refusal, err
}
