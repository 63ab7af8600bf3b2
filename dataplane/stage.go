package dataplane

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/dataplane/cputime"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/dataplane/keysample"
	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/dataplane/roster"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
)

// stage is the running form of a pipeline.Stage on one worker. Each sink is a stage
// too, of one task on the lead, so that it gets queues, links and barriers like any other.
type stage struct {
	// Stage is nil for a sink.
	*pipeline.Stage
	part  *part
	index int
	// read and decoder are set if the first step is a read, and keyed and keys if it is keyed.
	read    *pipeline.Read
	decoder format.Decoder
	keyed   *step.Keyed
	keys    *keysample.Sample
	// cast is set if the first step is a broadcast, and leadsTo for the stage of its conductor, which is like a sink's.
	cast, leadsTo *cast
	// lag is how far behind the watermark the rows that come to the stage can be, because joins before it hold them back.
	lag time.Duration
	// Only the lead has a source or a sink, and a clock for a stage that goes by the watermark.
	source *source
	sink   *sink
	clock  *clock

	pace  mail.Pace
	probe cputime.Probe
	// turn deals unkeyed mail to the tasks.
	turn atomic.Uint64
	// received counts what this worker has sent here from each of From, since the last observation.
	received []traffic
	// layout is how senders route.
	layout atomic.Pointer[layout]

	// The rest is used only by orders, and no two that use the same field overlap.

	// members are the tasks on this worker, retired ones too.
	members []*task
	holding *roster.Holding
	// cut is what the members cut for a checkpoint that is yet to be saved.
	cut checkpoint.Cut
}

type traffic struct{ records, bytes atomic.Int64 }

func (p *part) addStage(declared *pipeline.Stage) *stage {
	s := &stage{Stage: declared, part: p, index: len(p.stages)}
	p.stages = append(p.stages, s)
	if declared == nil {
		s.pace.Init(mail.BatchBounds(0))
		return s
	}
	s.received = make([]traffic, len(declared.From))
	s.pace.Init(mail.BatchBounds(s.head().Cost))
	if read, ok := s.head().Operation.(*pipeline.Read); ok {
		s.read, s.decoder = read, format.NewDecoder(read)
		s.pace.Init(mail.ChunkBounds(p.host != nil))
	}
	if s.keyed = step.NewKeyed(s.head()); s.keyed != nil {
		s.keys, p.listens = keysample.New(s.keyed.Keys), p.listens || s.keyed.Listens
	}
	for _, from := range declared.From {
		s.lag = max(s.lag, p.stageOf[from].outputLag())
	}
	return s
}

func (s *stage) head() *pipeline.Step { return s.Steps[0] }

// keepsState reports whether checkpoints have a ledger for the stage.
func (s *stage) keepsState() bool { return s.keyed != nil || s.cast != nil }

func (s *stage) outputLag() time.Duration {
	if s.keyed == nil {
		return s.lag
	}
	return time.Duration(step.Shift(int64(s.lag), s.keyed.Lag))
}

// nextTask returns the task whose turn it is. Strict turns keep the tasks within
// a mailbox of each other, which bounds what a sink holds to restore the order.
func (s *stage) nextTask() recipient {
	tasks := s.layout.Load().tasks
	return tasks[s.turn.Add(1)%uint64(len(tasks))]
}

// sources returns the sources that feed the stage, each once. A sink counts as fed by all.
func (s *stage) sources() []*source {
	var found []*source
	feeds := map[*pipeline.Stage]bool{s.Stage: true}
	for _, declared := range slices.Backward(s.part.spec.Stages) {
		if !feeds[declared] && s.Stage != nil {
			continue
		}
		if source := s.part.stageOf[declared].source; source != nil {
			found = append(found, source)
		}
		for _, from := range declared.From {
			feeds[from] = true
		}
	}
	return found
}
