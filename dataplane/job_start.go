package dataplane

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/follow"
	"github.com/tsalps/tsalps/dataplane/connector/spool"
	"github.com/tsalps/tsalps/dataplane/linker"
	"github.com/tsalps/tsalps/dataplane/paths"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport"
)

// Options connect a job to its process.
type Options struct {
	Stdin io.Reader
	// Stdout must be safe for concurrent use if several steps write to it.
	Stdout io.Writer
	// Existing says what becomes of an earlier run's output.
	Existing file.Existing
	// Code has the users' code of this process, for a job that has no Host.
	Code *linker.Linker
	// Checkpoints is nil for a job that takes none.
	Checkpoints *Checkpoints
	// Memory is nil to keep all state in memory. A job that a Host leads has the host's.
	Memory *statemgr.Budget
	// Watcher is shared by the jobs of a process, and may be nil. A job that a Host leads has the host's.
	Watcher *follow.Watcher
	// Members is the whole table of a group.
	Members *transport.Table
	// Recording is what a harmless copy plays. If it is nil, it comes from the store.
	Recording *pipeline.Recording
	// Active, unless nil, is called for each chunk of input, and must be quick.
	Active func()
}

// Checkpoints says where a job saves itself, and from what it goes on.
type Checkpoints struct {
	transport.Job
	Store blob.Store
	From  pipeline.Checkpoint
	// Interval is the time between checkpoints unless the plan sets another, and how long output waits for one.
	Interval time.Duration
	// Commit makes a checkpoint count, unless the attempt is stale. After an error it is called again.
	Commit func(context.Context, pipeline.Checkpoint) (stale bool, err error)
	// CommitGroup takes its place for a group.
	CommitGroup func(context.Context, transport.Commitment) (stale bool, err error)
	// Spools keeps the input that cannot be read again.
	Spools *spool.Set
}

// Start runs a pipeline that has passed paths.Check in this process. ctx bounds only the start.
// If that fails, nothing was read or overwritten.
func Start(ctx context.Context, spec *pipeline.Spec, plan pipeline.Plan, options Options) (*Job, error) {
	job := newJob(spec, nil, options.Checkpoints)
	job.memory = options.Memory.Open(job.running, job.end)
	return job.start(ctx, plan, nil, options)
}

// Lead is Start for a job across workers, which takes checkpoints. It checks the paths as this worker sees them.
func (h *Host) Lead(ctx context.Context, assignment *transport.Assignment, options Options) (*Job, error) {
	spec, err := assignment.Definition.Parse()
	if err != nil {
		return nil, err
	}
	job := newJob(spec, h, options.Checkpoints)
	job.invitation = invitation{assignment.Job, assignment.Index, assignment.Definition, assignment.Store}
	job.check(h.add(job.part, assignment.Index))
	job.check(paths.Check(paths.OwnFiles{}, spec))
	options.Watcher = &h.watcher
	return job.start(ctx, assignment.Plan, assignment.Addresses, options)
}

func newJob(spec *pipeline.Spec, host *Host, checkpoints *Checkpoints) *Job {
	if checkpoints == nil {
		checkpoints = &Checkpoints{Interval: CommitInterval}
	}
	return &Job{
		part: newPart(context.Background(), checkpoints.Job, spec, host, checkpoints.Store), checkpoints: checkpoints,
		wanted: make(chan struct{}, 1), stirred: make(chan struct{}, 1), fed: make(chan struct{}, 1),
		loans: make(chan *coordinator), done: make(chan struct{}),
	}
}

func (j *Job) start(ctx context.Context, plan pipeline.Plan, addresses map[string]string, options Options) (*Job, error) {
	j.code = options.Code
	c, opened := newCoordinator(j), make(chan struct{})
	go func() {
		defer close(opened)
		j.check(c.open(plan, addresses, options))
	}()
	select {
	case <-opened:
	case <-ctx.Done():
		j.end(context.Cause(ctx))
	}
	if j.running.Err() != nil {
		// Opening can block in the system, as it does on a named pipe that nobody reads.
		graciously(func() {
			<-opened
			j.disconnect()
		})
		return nil, context.Cause(j.running)
	}
	var closing sync.WaitGroup
	for _, source := range j.sources {
		closing.Go(source.run)
	}
	closing.Go(c.run)
	go j.finish(&closing)
	j.awaitTopics(ctx)
	return j, nil
}

// open does all that comes before the first record.
func (c *coordinator) open(plan pipeline.Plan, addresses map[string]string, options Options) error {
	from, err := c.deploy(plan, addresses, options.Members)
	if err != nil {
		return err
	}
	options.Members = nil // The sinks keep the options.
	if err := c.connect(from, options); err != nil {
		return err
	}
	c.begin(from)
	// What the start took says nothing of the load.
	_, err = c.Observe(c.running)
	return err
}

// deploy makes the tasks of the first plan, and gives them the state of the checkpoint that it returns.
func (c *coordinator) deploy(
	plan pipeline.Plan, addresses map[string]string, members *transport.Table,
) (*checkpoint.Manifest, error) {
	if err := errors.Join(context.Cause(c.running), c.checkPlan(plan, addresses)); err != nil {
		return nil, err
	}
	began := time.Now()
	from, err := checkpoint.Load(c.running, c.store, c.checkpoints.From)
	if err == nil && c.host == nil {
		err = from.CheckUsed(c.spec)
	}
	if err != nil {
		return nil, err
	}
	c.last, c.before = checkpoint.Committed{Pointer: c.checkpoints.From, Manifest: from}, from.Records
	if c.group != nil {
		c.members = newMembership(c.Job)
		if err := c.seatAll(members, from); err != nil {
			return nil, err
		}
	}
	if err := c.adopt(plan, addresses); err != nil {
		return nil, err
	}
	if c.settled.Store(plan.Epoch); c.checkpoints.From.Number > 0 {
		err = c.restoreAll(from)
		c.restored.Bytes, c.restored.Took = c.checkpoints.From.Bytes, time.Since(began)
	}
	return from, err
}

func (c *coordinator) restoreAll(from *checkpoint.Manifest) error {
	answers, err := restoreOrder().toAll(c.running, c.part, c.roster.Workers, from)
	if err != nil {
		return err
	}
	for _, answer := range answers {
		if c.restored.Rows += answer.Rows; answer.Damage != "" {
			return errors.New(answer.Damage)
		} else if answer.Outage != "" {
			return &transport.Interruption{Cause: errors.New(answer.Outage)}
		}
	}
	for _, stage := range c.progress {
		if !stage.keepsState() {
			continue
		}
		if state, kept := from.Aggregates[stage.head().StateKey()]; kept {
			stage.KeyedState = state
		}
		if stage.cast != nil {
			continue
		}
		// The tasks have merged their state once a phase has got past it.
		said, err := c.pass(phase{Stage: stage.index, Emit: stage.recap()})
		if stage.held = said.Held; err != nil {
			return err
		}
	}
	return nil
}
