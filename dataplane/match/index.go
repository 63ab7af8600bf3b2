// Package match is the stateless front of a group of pipelines. It takes decoded records through each
// member's leading filters, maps, selects and flatmaps, at a cost that follows the members that a record matches.
//
// The members' leading steps form a tree under each topic filter, in which equal steps with equal literals are one node:
//
//	sensors/# ─ map f = c*1.8+32 ─┬─ filter id == "a" && f > 90 ─┬─ member 0
//	                              │                              └─ member 3
//	                              └─ filter id == "b" && f > 70 ─── member 1
//
// A row that leaves a node goes to those of its children whose guard it passes, which tables find by hashes and ranges.
// A guard only spares a step the rows that it would drop without a reject; the step itself decides on the others. So a
// member has filtered all that it has read, but for what was delivered or rejected, and nothing is counted for it here.
//
// Nodes that differ only in their literals make a level, and its rows run through the step together, as one batch.
package match

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Index holds the members that decode their source in one way. It is safe for concurrent use.
// A batch that is being matched while a member comes or goes may reach that member in part.
type Index struct {
	mutex sync.RWMutex
	// root is the level of the topic filters. whole is its one node where the source has no topics.
	root   level
	whole  *node
	topics Topics[*node]
	levels map[levelKey]*level
	shared map[nodeKey]*node
	// leaves holds those of each member, by its slot.
	leaves map[uint32][]*node
	// spareIDs are those of levels that are gone, and serial numbers nodes and postings.
	spareIDs []int
	serial   uint64
}

// level is one step in one place of the tree, whatever its literals.
type level struct {
	levelKey
	// id is small, and unique among the present levels.
	id int
	// step is that of any shape that has the level. A leaf is the input of one shape's step that the index does not run.
	step  *pipeline.Step
	nodes int
	// tables find the children of its nodes. computed counts those that have to evaluate an expression.
	tables   []*table
	byName   map[string]*table
	computed int
}

type levelKey struct {
	parent *level
	// place is that of the step in its shape, and firstSlot that of its literals.
	place, firstSlot int
	signature        string
	// shape is set for a leaf, with the position in the step's From by which rows come.
	shape *pipeline.Shape
	input int
}

// node is a topic filter, a step with its literals, or a leaf of one member.
type node struct {
	nodeKey
	literals []record.Literal
	// members counts those below it, and slots is theirs joined by xor, which is the slot of an only one.
	members, slots uint32
	// slot is that of a leaf's member, and outlasts it for the rows that are under way.
	slot uint32
	// open holds the children that take every row, and guarded the others. position is its own place in one of its parent's.
	open, guarded []*node
	position      int
	postings      []*posting
	// serial is set if a row can reach it by several postings.
	serial uint64
}

type nodeKey struct {
	parent *node
	level  *level
	// spelling is its topic filter, or else tells it from the other children that its parent has in that level.
	spelling string
}

// New returns an index with no members.
func New() *Index {
	return &Index{levels: map[levelKey]*level{}, shared: map[nodeKey]*node{}, leaves: map[uint32][]*node{}}
}

// Add puts a member in a slot that is free.
func (x *Index) Add(slot uint32, member *pipeline.Member) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	top, _ := x.topics.Get(member.Topic)
	if member.Topic == "" {
		top = x.whole
	}
	if top == nil {
		top = &node{nodeKey: nodeKey{level: &x.root, spelling: member.Topic}}
		x.setTop(member.Topic, top)
	}
	x.leaves[slot] = x.attach(nil, top, member.Shape.Spec.Steps[0], slot, member)
}

func (x *Index) setTop(filter string, top *node) {
	switch {
	case filter == "":
		x.whole = top
	case top == nil:
		x.topics.Delete(filter)
	default:
		x.topics.Put(filter, top)
	}
}

// attach adds a member to the node of one of its steps and to all that follow, and appends its leaves.
func (x *Index) attach(leaves []*node, parent *node, from *pipeline.Step, slot uint32, member *pipeline.Member) []*node {
	parent.members, parent.slots = parent.members+1, parent.slots^slot
	for _, step := range from.To {
		key := levelKey{parent: parent.level, place: slices.Index(member.Shape.Spec.Steps, step)}
		if isLeading(step) {
			key.signature = step.Signature()
			key.firstSlot, _ = step.Slots()
			leaves = x.attach(leaves, x.share(parent, x.level(key, step), step, member), step, slot, member)
			continue
		}
		for input, source := range step.From {
			if key.shape, key.input = member.Shape, input; source == from {
				leaf := &node{nodeKey: nodeKey{parent: parent, level: x.level(key, step)}, members: 1, slots: slot, slot: slot}
				leaf.join()
				leaves = append(leaves, leaf)
			}
		}
	}
	return leaves
}

// isLeading reports whether the index runs a step, if it runs the one before.
func isLeading(step *pipeline.Step) bool {
	switch step.Operation.(type) {
	case *pipeline.Filter, *pipeline.Map, *pipeline.Select, *pipeline.Flatmap:
		return len(step.From) == 1
	default:
		return false
	}
}

func (x *Index) level(key levelKey, step *pipeline.Step) *level {
	found := x.levels[key]
	if found == nil {
		found = &level{levelKey: key, id: len(x.levels), step: step}
		if last := len(x.spareIDs) - 1; last >= 0 {
			found.id, x.spareIDs = x.spareIDs[last], x.spareIDs[:last]
		}
		x.levels[key] = found
	}
	return found
}

// share returns the child that runs a member's step, which is new unless another member has the same.
func (x *Index) share(parent *node, in *level, step *pipeline.Step, member *pipeline.Member) *node {
	entry := entranceOf(step)
	key := nodeKey{parent: parent, level: in, spelling: entry.spelling(member.Literals)}
	child := x.shared[key]
	if child == nil {
		child = &node{nodeKey: key, literals: member.Literals}
		x.shared[key] = child
		x.post(child, entry)
		child.join()
	}
	return child
}

// siblings returns the list of its parent that holds the node.
func (n *node) siblings() *[]*node {
	if n.postings == nil {
		return &n.parent.open
	}
	return &n.parent.guarded
}

func (n *node) join() {
	siblings := n.siblings()
	n.position, *siblings = len(*siblings), append(*siblings, n)
	n.level.nodes++
}

// Remove takes out the member in a slot, if there is one.
func (x *Index) Remove(slot uint32) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	var passed []*node
	for _, leaf := range x.leaves[slot] {
		for n := leaf; n != nil && !slices.Contains(passed, n); n = n.parent {
			passed = append(passed, n)
			if n.members, n.slots = n.members-1, n.slots^slot; n.members == 0 {
				x.drop(n)
			}
		}
	}
	delete(x.leaves, slot)
}

func (x *Index) drop(n *node) {
	if n.parent == nil {
		x.setTop(n.spelling, nil)
		return
	}
	siblings := n.siblings()
	last := len(*siblings) - 1
	moved := (*siblings)[last]
	(*siblings)[n.position], moved.position = moved, n.position
	(*siblings)[last], *siblings = nil, (*siblings)[:last]
	for _, p := range n.postings {
		p.withdraw()
	}
	delete(x.shared, n.nodeKey)
	if n.level.nodes--; n.level.nodes == 0 {
		delete(x.levels, n.level.levelKey)
		x.spareIDs = append(x.spareIDs, n.level.id)
	}
}

func appendLiteral(key []byte, literal record.Literal) []byte {
	key = binary.AppendUvarint(binary.AppendUvarint(key, literal.Bits), uint64(len(literal.Text)))
	key = binary.AppendUvarint(append(key, literal.Text...), uint64(len(literal.Items)))
	for _, item := range literal.Items {
		key = appendLiteral(key, item)
	}
	return key
}
