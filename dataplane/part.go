package dataplane

import (
	"context"
	"sync"

	"github.com/tsalps/tsalps/dataplane/linker"
	"github.com/tsalps/tsalps/dataplane/lookup"
	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/dataplane/roster"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/dataplane/tap"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/threads"
	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport"
)

// part is what one worker runs of a job.
type part struct {
	id   transport.Job
	spec *pipeline.Spec
	// host is nil, and worker empty, for a job that runs in one process.
	host   *Host
	worker string
	// threads is what barriers, mail and commits run and wait by.
	threads threads.Scheduler
	// store is nil for a job that takes no checkpoints.
	store blob.Store
	// code is where users' code is found, and linked says that it has been.
	code   *linker.Linker
	linked bool

	needs step.Analysis
	// listens is set if a step has to know when the sources have had records.
	listens bool
	tables  []*lookup.Table
	// group is nil unless the job is that of a group.
	group *group
	// stages holds those of the spec, then one for each sink and conductor, then one for the rejects.
	stages  []*stage
	stageOf map[*pipeline.Stage]*stage
	sinkOf  map[*pipeline.Step]*stage
	taps    map[*pipeline.Step]*tap.Tap

	// running ends with the job, or when this worker has no more to do in it.
	running context.Context
	end     context.CancelCauseFunc

	// lock guards the rest, which changes only between barriers.
	lock       sync.RWMutex
	roster     *roster.Roster
	recipients map[roster.TaskID]recipient
	links      map[string]*link

	// saving is held while the state that tasks cut is put in the store.
	saving sync.Mutex

	meter partMeter
	// memory is nil if there is no budget.
	memory *statemgr.Account
	// scratch lends arenas to tasks while they work, and parcels and chunks to mail.
	scratch, parcels, chunks mail.Arenas
	buffers                  mail.Buffers
}

func newPart(ctx context.Context, id transport.Job, spec *pipeline.Spec, host *Host, store blob.Store) *part {
	p := &part{
		id: id, spec: spec, host: host, store: store, needs: step.Analyse(spec, store != nil), tables: newTables(spec),
		stageOf: map[*pipeline.Stage]*stage{}, sinkOf: map[*pipeline.Step]*stage{}, taps: map[*pipeline.Step]*tap.Tap{},
		recipients: map[roster.TaskID]recipient{}, links: map[string]*link{}, threads: threads.Runtime{},
	}
	p.running, p.end = context.WithCancelCause(ctx)
	if host != nil {
		p.worker, p.threads, p.memory = host.self.Name, host.threads, host.Memory.Open(p.running, p.end)
	}
	for _, declared := range spec.Stages {
		p.stageOf[declared] = p.addStage(declared)
	}
	for _, step := range spec.Steps {
		p.taps[step] = new(tap.Tap)
		if _, writes := step.Operation.(*pipeline.Write); writes {
			p.sinkOf[step] = p.addStage(nil)
		} else if operation, broadcasts := step.Operation.(*pipeline.Broadcast); broadcasts {
			p.stageOf[step.Stage].cast = newCast(p.stageOf[step.Stage], operation)
		}
	}
	if spec.Group {
		p.formGroup()
	}
	p.addStage(nil)
	p.meter.collect()
	return p
}

// rejects returns the stage whose one task writes the rejects.
func (p *part) rejects() *stage { return p.stages[len(p.stages)-1] }

func (p *part) recipient(id roster.TaskID) recipient {
	p.lock.RLock()
	defer p.lock.RUnlock()
	return p.recipients[id]
}

// check ends the job if err is set.
func (p *part) check(err error) {
	if err != nil {
		p.end(err)
	}
}
