package match

import (
	"fmt"
	"iter"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/pipeline"
)

// Audience is the members that share a leading step, and so its rejects.
type Audience struct {
	// Mark names the step, with all that leads to it. See Concerns.
	Mark    string
	Members int
	// Place is that of the step in their shapes.
	Place int

	index *Index
	node  *node
}

func (x *Index) audienceOf(n *node) Audience {
	x.mutex.RLock()
	defer x.mutex.RUnlock()
	return Audience{Mark: n.mark(), Members: int(n.members), Place: n.level.place, index: x, node: n}
}

func (n *node) mark() string {
	var path []byte
	for ; n != nil; n = n.parent {
		path = fmt.Appendf(path, "%d %s %q", n.level.place, n.level.signature, n.spelling)
	}
	return fmt.Sprintf("%016x", xxh3.Hash(path))
}

// Slots yields those of the members, each once.
func (a Audience) Slots() iter.Seq[uint32] {
	a.index.mutex.RLock()
	defer a.index.mutex.RUnlock()
	slots := a.node.appendSlots(make([]uint32, 0, a.Members))
	if len(slots) > int(a.node.members) { // Some have several leaves.
		slices.Sort(slots)
		slots = slices.Compact(slots)
	}
	return slices.Values(slots)
}

func (n *node) appendSlots(slots []uint32) []uint32 {
	if n.members == 1 {
		return append(slots, n.slots)
	}
	for _, children := range [][]*node{n.open, n.guarded} {
		for _, child := range children {
			slots = child.appendSlots(slots)
		}
	}
	return slots
}

// Concerns reports whether a member is in the audience that has a mark, and returns the place in its shape of the step.
func Concerns(member *pipeline.Member, mark string) (place int, ok bool) {
	alone := New()
	alone.Add(0, member)
	for _, n := range alone.shared {
		if n.mark() == mark {
			return n.level.place, true
		}
	}
	return 0, false
}
