package match

import (
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// pieceRows is the most pairs of a row and a node that go through a step at once.
const pieceRows = 4096

// Task is what a matcher works for. It may keep nothing that it is given.
type Task interface {
	// Arena holds whatever is made of the batch at hand.
	Arena() *record.Arena
	// Deliver takes rows for the first step of a shape that the index does not run, by the input at this position of its From.
	// Their first column holds the members' slots, and each member's rows come in order. The batch has no ticket and no Literals.
	Deliver(shape *pipeline.Shape, step *pipeline.Step, input int, batch *record.Batch)
	// Reject sets rows of a step's input aside, once for all members that share the step. Their first column means nothing.
	Reject(to Audience, step *pipeline.Step, batch *record.Batch, failures []record.Failure)
	// Spent tells how long it took to run leading steps that hardly any members share. slots has a member for each row.
	Spent(slots []int64, elapsed time.Duration)
}

// Matcher runs an index for one task.
type Matcher struct {
	index *Index
	task  Task
	arena *record.Arena
	// runners goes by the ids of levels. top is that of the topic filters.
	runners []*runner
	top     runner

	// The rest is room that is used again.
	probes []probe
	hits   []*node
	view   record.Batch
	only   [1][]record.Literal
}

// runner gathers the rows for the nodes of one level, and takes them through its step.
type runner struct {
	*Matcher
	level   *level
	consume step.Consumer
	// rows and nodes are the pairs that wait, and touched the runners of the next levels that have some.
	rows    []uint32
	nodes   []*node
	touched []*runner
	// The first column of piece holds positions in running, and in its Literals.
	piece    record.Batch
	running  []*node
	literals [][]record.Literal
	// downstream is the time of the present piece that later steps took.
	downstream time.Duration
}

// NewMatcher returns one for a task.
func (x *Index) NewMatcher(task Task) *Matcher {
	m := &Matcher{index: x, task: task}
	m.top = runner{Matcher: m, level: &x.root}
	return m
}

// Match takes records, as they were decoded, to the members that they are for. topics is nil for a source that has none.
func (m *Matcher) Match(batch *record.Batch, topics *record.Column) {
	m.arena = m.task.Arena()
	defer m.arena.Release(m.arena.Mark())
	m.top.abandon()
	input := *batch
	input.Ticket = record.Ticket{}
	input.Columns = m.arena.Columns(1 + len(batch.Columns))
	copy(input.Columns[1:], batch.Columns)
	for row := 0; row < batch.Rows; m.top.flush(&input) {
		row = m.hear(row, batch.Rows, topics)
	}
}

// abandon forgets the pairs that were left waiting by a panic.
func (r *runner) abandon() {
	for _, next := range r.touched {
		next.abandon()
	}
	r.rows, r.nodes, r.touched = r.rows[:0], r.nodes[:0], r.touched[:0]
}

// hear pairs rows with their topic filters until it has a piece, and returns the next row.
func (m *Matcher) hear(row, rows int, topics *record.Column) int {
	m.index.mutex.RLock()
	defer m.index.mutex.RUnlock()
	top := &m.top
	for ; row < rows && len(top.rows) < pieceRows; row++ {
		if topics != nil {
			top.nodes = m.index.topics.AppendMatches(top.nodes, topics.Bytes(row))
		} else if m.index.whole != nil {
			top.nodes = append(top.nodes, m.index.whole)
		}
		for len(top.rows) < len(top.nodes) {
			top.rows = append(top.rows, uint32(row))
		}
	}
	return row
}

// spread takes the output of the level's step to the children of each row's node.
func (r *runner) spread(batch *record.Batch) {
	for row, mark := 0, r.arena.Mark(); row < batch.Rows; r.arena.Release(mark) {
		row = r.pair(batch, row)
		for _, next := range r.touched {
			next.flush(batch)
		}
		clear(r.touched)
		r.touched = r.touched[:0]
	}
}

// pair gives rows to the runners of the next levels until those have a piece between them, and returns the next row.
// Only this holds the index, so an edit never waits for a step or for the task.
func (r *runner) pair(batch *record.Batch, row int) int {
	r.index.mutex.RLock()
	defer r.index.mutex.RUnlock()
	r.prepare(r.level, batch)
	for pairs := 0; row < batch.Rows && pairs < pieceRows*(1+len(r.probes)); row++ {
		parent := r.running[batch.Columns[0].Ints[row]]
		if pairs += r.give(row, parent.open); len(parent.guarded) > 0 {
			pairs += r.give(row, r.guardedBy(parent, row))
		}
	}
	return row
}

func (r *runner) give(row int, children []*node) int {
	for _, child := range children {
		next := r.runnerOf(child.level)
		if len(next.rows) == 0 {
			r.touched = append(r.touched, next)
		}
		next.rows, next.nodes = append(next.rows, uint32(row)), append(next.nodes, child)
	}
	return len(children)
}

func (m *Matcher) runnerOf(l *level) *runner {
	if l.id < len(m.runners) && m.runners[l.id] != nil && m.runners[l.id].level == l {
		return m.runners[l.id]
	}
	r := &runner{Matcher: m, level: l}
	if l.shape == nil {
		all := step.Needs{Columns: slices.Repeat([]bool{true}, len(l.step.Output)), Times: true, Positions: true, Lines: true}
		r.consume = step.Fuse(l.step, all, r, r.passOn)
	}
	m.runners = append(m.runners, make([]*runner, max(l.id+1-len(m.runners), 0))...)
	m.runners[l.id] = r
	return r
}

// flush runs the pairs that wait, whose rows are those of batch.
func (r *runner) flush(batch *record.Batch) {
	for from, mark := 0, r.arena.Mark(); from < len(r.rows); from += pieceRows {
		to := min(from+pieceRows, len(r.rows))
		r.piece, r.running = batch.Take(r.rows[from:to], r.arena), r.nodes[from:to]
		if r.piece.Columns[0] = record.NewColumn(record.Int, to-from, r.arena); r.level.shape != nil {
			r.deliver()
		} else {
			r.run()
		}
		r.arena.Release(mark)
	}
	clear(r.nodes)
	r.rows, r.nodes = r.rows[:0], r.nodes[:0]
}

func (r *runner) deliver() {
	for row, leaf := range r.running {
		r.piece.Columns[0].Ints[row] = int64(leaf.slot)
	}
	r.piece.Literals = nil
	r.task.Deliver(r.level.shape, r.level.step, r.level.input, &r.piece)
}

func (r *runner) run() {
	r.literals = r.literals[:0]
	for row, n := range r.running {
		r.piece.Columns[0].Ints[row], r.literals = int64(row), append(r.literals, n.literals)
	}
	if r.piece.Literals = r.literals; r == &r.top {
		r.spread(&r.piece)
		return
	}
	began := time.Now()
	r.downstream = 0
	r.consume(&r.piece)
	r.charge(time.Since(began) - r.downstream)
}

func (r *runner) passOn(batch *record.Batch) {
	began := time.Now()
	r.spread(batch)
	r.downstream += time.Since(began)
}

// charge tells the task of the share of a piece's time that went to nodes with one member, or with a few among many.
// Each of those would take that time alone.
func (r *runner) charge(elapsed time.Duration) {
	const few = 3
	var sharers [few]uint32
	slots := r.arena.Ints(len(r.running))[:0]
	r.index.mutex.RLock()
	for _, n := range r.running {
		if n.members == 1 {
			slots = append(slots, int64(n.slots))
		} else if n.members <= few && 2*int(n.members) < len(r.index.leaves) {
			for _, slot := range n.appendSlots(sharers[:0]) {
				slots = append(slots, int64(slot))
			}
		}
	}
	r.index.mutex.RUnlock()
	if len(slots) > 0 {
		r.task.Spent(slots, elapsed*time.Duration(len(slots))/time.Duration(len(r.running)))
	}
}

// Arena implements step.Context.
func (r *runner) Arena() *record.Arena { return r.arena }

// Filtered implements step.Context.
func (*runner) Filtered(int) {}

// Reject implements step.Context.
func (r *runner) Reject(at *pipeline.Step, _ record.Schema, batch *record.Batch, failures []record.Failure) {
	nodeOf := func(failure record.Failure) *node { return r.running[batch.Columns[0].Ints[failure.Row]] }
	for len(failures) > 0 {
		n, run := nodeOf(failures[0]), 1
		for run < len(failures) && nodeOf(failures[run]) == n {
			run++
		}
		r.task.Reject(r.index.audienceOf(n), at, batch, failures[:run])
		failures = failures[run:]
	}
}

// RejectLate implements step.Context. No stateless step finds a record late.
func (r *runner) RejectLate(at *pipeline.Step, schema record.Schema, batch *record.Batch, failures []record.Failure) {
	r.Reject(at, schema, batch, failures)
}
