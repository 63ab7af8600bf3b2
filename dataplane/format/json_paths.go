package format

import (
	"hash/maphash"
	"slices"
)

// pathNode is a value that a declared field is, or lies inside. The nodes form
// a tree whose root is the object on a line.
type pathNode struct {
	key      string
	children []*pathNode
	// slot is where a row notes the value. The slots of the nodes below follow it, up to slotsEnd.
	slot, slotsEnd int

	// sieve has a bit for each child, by the first byte and the length of its key.
	// It turns most other keys away at the cost of one load.
	sieve [256]uint64
	// table holds the children by hash, with linear probing. It is never full.
	table []*pathNode
	seed  maphash.Seed
}

// add returns the node at the end of path, and makes those that are missing.
func (n *pathNode) add(path []string) *pathNode {
	for _, key := range path {
		at := slices.IndexFunc(n.children, func(child *pathNode) bool { return child.key == key })
		if at < 0 {
			at, n.children = len(n.children), append(n.children, &pathNode{key: key})
		}
		n = n.children[at]
	}
	return n
}

// seal numbers the slots of the tree from slot on, and builds its tables.
func (n *pathNode) seal(slot int) {
	n.slot, n.slotsEnd = slot, slot+1
	n.table, n.seed = make([]*pathNode, 64+4*len(n.children)), maphash.MakeSeed()
	for _, child := range n.children {
		child.seal(n.slotsEnd)
		n.slotsEnd = child.slotsEnd
		n.sieve[(child.key + `"`)[0]] |= 1 << (len(child.key) & 63)
		at := n.home([]byte(child.key))
		for n.table[at] != nil {
			at = (at + 1) % len(n.table)
		}
		n.table[at] = child
	}
}

// mayHave reports whether a child's key could have this length, and this byte after its opening quote.
func (n *pathNode) mayHave(first byte, length int) bool { return n.sieve[first]>>(length&63)&1 != 0 }

// child returns the node under key, or nil.
func (n *pathNode) child(key []byte) *pathNode {
	for at := n.home(key); ; at = (at + 1) % len(n.table) {
		if child := n.table[at]; child == nil || child.key == string(key) {
			return child
		}
	}
}

func (n *pathNode) home(key []byte) int {
	return int(maphash.Bytes(n.seed, key) >> 32 * uint64(len(n.table)) >> 32)
}
