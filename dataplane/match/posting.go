package match

// posting enters a node in a table, for a range that includes both its ends.
// The postings of a bucket are a treap in the order of their low ends, and the nil posting is an empty one.
type posting struct {
	node      *node
	table     *table
	hash      uint64
	low, high float64
	// reach is the highest end in its subtree.
	reach       float64
	left, right *posting
	// serial orders equal low ends, and gives the posting its priority.
	serial uint64
}

func (p *posting) precedes(other *posting) bool {
	return p.low < other.low || p.low == other.low && p.serial < other.serial
}

func (p *posting) outranks(other *posting) bool { return mix(1, p.serial) > mix(1, other.serial) }

// over returns p with these subtrees.
func (p *posting) over(left, right *posting) *posting {
	if p.left, p.right, p.reach = left, right, p.high; left != nil {
		p.reach = max(p.reach, left.reach)
	}
	if right != nil {
		p.reach = max(p.reach, right.reach)
	}
	return p
}

func (p *posting) with(added *posting) *posting {
	switch {
	case p == nil || added.outranks(p):
		return added.over(p.split(added))
	case added.precedes(p):
		return p.over(p.left.with(added), p.right)
	default:
		return p.over(p.left, p.right.with(added))
	}
}

func (p *posting) split(at *posting) (before, after *posting) {
	switch {
	case p == nil:
		return nil, nil
	case p.precedes(at):
		before, after = p.right.split(at)
		return p.over(p.left, before), after
	default:
		before, after = p.left.split(at)
		return before, p.over(after, p.right)
	}
}

func (p *posting) without(removed *posting) *posting {
	switch {
	case p == removed:
		return p.left.followedBy(p.right)
	case removed.precedes(p):
		return p.over(p.left.without(removed), p.right)
	default:
		return p.over(p.left, p.right.without(removed))
	}
}

func (p *posting) followedBy(after *posting) *posting {
	switch {
	case p == nil:
		return after
	case after == nil:
		return p
	case p.outranks(after):
		return p.over(p.left, p.right.followedBy(after))
	default:
		return after.over(p.followedBy(after.left), after.right)
	}
}

// appendHolding appends the nodes whose range holds x. Since it asks only what lies outside, every range holds NaN.
func (p *posting) appendHolding(nodes []*node, x float64) []*node {
	for ; p != nil && !(x > p.reach); p = p.right {
		if nodes = p.left.appendHolding(nodes, x); x < p.low {
			break
		}
		if !(x > p.high) {
			nodes = append(nodes, p.node)
		}
	}
	return nodes
}
