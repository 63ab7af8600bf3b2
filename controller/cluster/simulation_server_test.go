package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing/synctest"
	"time"

	"github.com/hashicorp/raft"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/grouping"
	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/threads/seeded"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport"
)

// simulatedServer is a real Controller on a real state machine. In the place of Raft it has the simulation's one log,
// to which only the elected server can append.
type simulatedServer struct {
	*simulation
	process
	controller *Controller
	store      *raftstore.Store
	machine    raft.FSM
	// applied counts the entries that its machine has, and skew is how far its wall clock is off.
	applied int
	skew    time.Duration
	endTerm context.CancelFunc
	// appending counts the calls of Append that are under way. Its next term waits for them.
	appending int
}

// sharedLog is what Raft would have agreed on.
type sharedLog struct {
	entries [][]byte
	// elected is nil during an election. latest is the last that was elected, so it has applied all entries.
	elected, latest *simulatedServer
	term            int
	servers         []*simulatedServer
	// snapshot has the first so many entries. It is written out only when it is needed, as Raft's are while entries come.
	snapshot raft.FSMSnapshot
	covered  int
}

func (s *simulation) newServer() *simulatedServer {
	v := &simulatedServer{simulation: s, process: s.newProcess("s" + strconv.Itoa(len(s.servers)+1))}
	v.store, v.machine = raftstore.Over(v)
	noRows := Archive{HasBacklog: func(context.Context, blob.Store, pipeline.Checkpoint) (bool, error) { return false, nil }}
	v.controller = newController(Config{Store: v.store, Archive: noRows, Log: s.logger(v.name)}, environment{
		threads: s.Machine, parser: s.parsed, serverDisks: emptyDisks{server: v},
		advice: controller.Options{Policy: func(*pipeline.Spec) controller.Policy { return fickle{s} }},
		calls: workerCalls{
			ping: toWorker(v, "ping", (*simulatedWorker).ping), start: toWorker(v, "start", (*simulatedWorker).assign),
			observe: toWorker(v, "look", (*simulatedWorker).observe), apply: toWorker(v, "plan", (*simulatedWorker).apply),
			suspend: toWorker(v, "suspend", (*simulatedWorker).suspend), refresh: toWorker(v, "refresh", (*simulatedWorker).refresh),
			merge: toWorker(v, "merge", (*simulatedWorker).merge), figures: toWorker(v, "inquiry", (*simulatedWorker).figures),
			vigil: v.vigil,
		},
	})
	s.servers = append(s.servers, v)
	return v
}

func (v *simulatedServer) vigil(ctx context.Context, address string, none transport.Empty) (transport.Empty, error) {
	if w := v.addresses[address]; v.WaitOn(ctx, w.alive.Done(), seeded.Forever) && !v.cut(&w.process) && !v.cut(&v.process) {
		return none, transport.ErrGone
	}
	return none, transport.ErrUnreachable
}

// elect gives the log to the last leader again, or to a new server that catches up from a snapshot or from the start.
func (s *simulation) elect() {
	before, v := s.latest, s.latest
	if before == nil || before.dead() || before.appending > 0 || !s.oneIn(4) {
		v = s.newServer()
		if s.snapshot != nil {
			v.restore()
		}
		if _ = v.catchUp(); before != nil {
			s.checkReplicas(before.store, v.store)
		}
	}
	v.resign()
	term, end := context.WithCancel(v.alive)
	s.elected, s.latest, s.term, v.endTerm = v, v, s.term+1, end
	s.say(v.name, "is elected")
	s.Go(func() {
		if l, err := v.controller.takeOffice(term); err == nil && term.Err() == nil {
			v.controller.leader.Store(l)
		}
	})
}

// depose ends the present leader's hold on the log. It learns of that at once, or goes on acting for a while.
func (s *simulation) depose() {
	v, term := s.elected, s.term
	if v == nil {
		return
	}
	s.elected = nil
	s.say(v.name, "is deposed")
	s.Go(func() {
		if s.WaitOn(s.life, nil, s.upTo(time.Second)); s.life.Err() == nil {
			s.elect()
		}
	})
	end := v.endTerm
	s.Go(func() {
		for range s.random.IntN(4) {
			if s.WaitOn(v.alive, nil, s.upTo(2*time.Second)); s.oneIn(4) {
				_ = v.catchUp() // It has heard its successor, and its controller has yet to be told.
			}
		}
		if end(); s.term == term || s.latest != v {
			v.resign()
		}
	})
}

func (v *simulatedServer) resign() {
	if v.controller.leader.Store(nil); v.endTerm != nil {
		v.endTerm()
		synctest.Wait() // The requests of the term end with it.
	}
}

// anyLeader returns the last server that was elected or, now and then, the one before if that still acts.
func (s *simulation) anyLeader() *simulatedServer {
	if older := s.servers[max(len(s.servers)-2, 0)]; older.controller.leader.Load() != nil && s.oneIn(3) {
		return older
	}
	return s.latest
}

// catchUp applies the entries that v lacks. The answer to the last concerns only whoever proposed it.
func (v *simulatedServer) catchUp() (answer error) {
	for ; v.applied < len(v.entries); v.applied++ {
		answer, _ = v.machine.Apply(&raft.Log{Index: uint64(v.applied + 1), Data: v.entries[v.applied]}).(error)
	}
	return answer
}

type snapshotSink struct {
	raft.SnapshotSink
	written bytes.Buffer
}

func (s *snapshotSink) Write(data []byte) (int, error) { return s.written.Write(data) }
func (s *snapshotSink) Close() error                   { return nil }

func (v *simulatedServer) restore() {
	var sink snapshotSink
	err := v.snapshot.Persist(&sink)
	if v.bug.snapshot != nil {
		sink.written = *bytes.NewBuffer(v.bug.snapshot(sink.written.Bytes()))
	}
	if err := errors.Join(err, v.machine.Restore(io.NopCloser(&sink.written))); err != nil {
		v.violate("a snapshot cannot be restored: %v", err)
	}
	v.applied = v.covered
}

// Append implements raftstore.Log. A leader that is deposed meanwhile does not learn whether the entry counts.
func (v *simulatedServer) Append(ctx context.Context, entry []byte) error {
	if err := cmp.Or(ctx.Err(), v.leads()); err != nil {
		return err
	}
	v.appending++
	defer func() { v.appending-- }()
	// The store gathers checkpoints under a mutex of Go's, so those cannot wait here.
	term, mayWait := v.term, !bytes.Contains(entry[:min(len(entry), 40)], []byte(`"checkpoints"`))
	if mayWait {
		v.Pause(0)
	}
	if v.term != term || v.leads() != nil {
		return raftstore.ErrUncertain
	}
	uncertain := !v.healed && v.oneIn(60)
	var answer error
	if !uncertain || v.oneIn(2) {
		v.entries = append(v.entries, entry)
		answer = v.catchUp()
		v.checkEntry()
	}
	if v.oneIn(4) {
		v.snapshot, _ = v.machine.Snapshot()
		v.covered = v.applied
	}
	if uncertain {
		v.depose()
		return raftstore.ErrUncertain
	}
	if mayWait {
		v.awaitAnswer()
	}
	return answer
}

// awaitAnswer now and then holds up whoever has committed an entry, until its server has those of a successor too.
func (v *simulatedServer) awaitAnswer() {
	if v.healed || !v.oneIn(60) {
		v.Pause(0)
		return
	}
	v.depose()
	v.Pause(v.upTo(3 * time.Second))
	_ = v.catchUp()
}

func (v *simulatedServer) leads() error {
	if v.elected != v || v.dead() {
		return raftstore.ErrNotLeader
	}
	return nil
}

func (v *simulatedServer) Verify() error                    { return v.leads() }
func (v *simulatedServer) Servers() []raftstore.Server      { return nil }
func (v *simulatedServer) Leader() (raftstore.Server, bool) { return raftstore.Server{}, false }
func (v *simulatedServer) Now() time.Time                   { return time.Now().Add(v.skew) }

// emptyDisks is a checkpoint store with no blobs. It sees a purge by the listing with which that begins.
type emptyDisks struct {
	blob.Store
	server *simulatedServer
}

func (d emptyDisks) List(_ context.Context, prefix string) ([]string, error) {
	if id, rest, _ := strings.Cut(prefix, "/"); rest == "" {
		d.server.checkPurge(id)
	}
	if d.server.mishap() {
		return nil, errors.New("the store is away")
	}
	return nil, nil
}

// fickle stands in for ALPS, whose scenarios test what it decides. Until the healing, it resizes at random.
type fickle struct{ *simulation }

func (f fickle) Decide(plan pipeline.Plan, _ *pipeline.Observation) scaler.Decision {
	if f.healed || !f.oneIn(12) {
		return scaler.Decision{}
	}
	stages := slices.Clone(plan.Stages)
	stages[1] = partitioner.Resized(stages[1], 1+f.random.IntN(4))
	return scaler.Decision{Action: scaler.Grow, Stages: stages, Reason: "the policy feels like it"}
}

// parsedFiles is the real parser with a memory, since YAML would take most of a schedule's time.
type parsedFiles struct {
	yamlParser
	specs      map[string]*pipeline.Spec
	candidates map[string][]grouping.Candidate
}

func (p *parsedFiles) parse(definition pipeline.Definition) (spec *pipeline.Spec, err error) {
	key := definition.Name + definition.Text
	if p.specs[key] == nil {
		p.specs[key], err = p.yamlParser.parse(definition)
	}
	return p.specs[key], err
}

func (p *parsedFiles) examine(known grouping.Known, definitions []pipeline.Definition) (_ []grouping.Candidate, err error) {
	var texts []string
	for _, definition := range definitions {
		texts = append(texts, definition.Text)
		if member, exists := known.Member(definition.Name); exists {
			texts = append(texts, "was", member.Latest().Text)
		}
	}
	key := strings.Join(texts, "\x00")
	if p.candidates[key] == nil {
		p.candidates[key], err = p.yamlParser.examine(known, definitions)
	}
	return slices.Clone(p.candidates[key]), err
}
