package dataplane

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
)

// stage is the running form of a pipeline.Stage.
type stage struct {
	*pipeline.Stage
	job  *Job
	from []*stage
	// source is set if the first step is a read, and aggregation and keys if it is an aggregate.
	source      *source
	aggregation *step.Aggregation
	keys        *keySample
	// clock is set for an aggregate whose windows close while the input goes on.
	clock *clock

	pace pace
	// turn deals unkeyed messages to the tasks.
	turn atomic.Uint64
	// received counts the records from each stage in from, since the last observation.
	received []atomic.Int64

	// layout is read without the lock by senders, and replaced under it.
	layout atomic.Pointer[layout]
	lock   sync.Mutex
	// retired tasks are in no layout, but may hold messages or state until a whole barrier has passed.
	retired []*task
}

func newStage(job *Job, declared *pipeline.Stage) *stage {
	s := &stage{Stage: declared, job: job, received: make([]atomic.Int64, len(declared.From))}
	for _, from := range declared.From {
		s.from = append(s.from, job.stageOf[from])
	}
	switch operation := s.head().Operation.(type) {
	case *pipeline.Read:
		s.pace.init(chunkBounds())
	case *pipeline.Aggregate:
		s.aggregation, s.keys = step.NewAggregation(s.head(), operation), newKeySample(s.head().Output[:len(operation.By)])
		s.pace.init(batchBounds(s.head().Cost))
	default:
		s.pace.init(batchBounds(s.head().Cost))
	}
	return s
}

func (s *stage) head() *pipeline.Step { return s.Steps[0] }

// nextTask returns the task whose turn it is. Strict turns keep the tasks within
// a mailbox of each other, which bounds what a sink holds to restore the order.
func (s *stage) nextTask() *task {
	tasks := s.layout.Load().tasks
	return tasks[s.turn.Add(1)%uint64(len(tasks))]
}

// members returns the layout in force and every task that may hold anything.
func (s *stage) members() (*layout, []*task) {
	s.lock.Lock()
	defer s.lock.Unlock()
	current := s.layout.Load()
	return current, slices.Concat(current.tasks, s.retired)
}

func (s *stage) retiredCount() int {
	s.lock.Lock()
	defer s.lock.Unlock()
	return len(s.retired)
}

// dismiss forgets the tasks that retired first.
func (s *stage) dismiss(count int) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.retired = slices.Delete(s.retired, 0, count)
}

// sources returns the sources that feed the stage, each once.
func (s *stage) sources() []*source {
	var found []*source
	feeds := map[*stage]bool{s: true}
	for _, upstream := range slices.Backward(s.job.stages) {
		if !feeds[upstream] {
			continue
		}
		if upstream.source != nil {
			found = append(found, upstream.source)
		}
		for _, from := range upstream.from {
			feeds[from] = true
		}
	}
	return found
}
