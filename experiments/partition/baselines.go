package partition

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tsalps/tsalps/partitioner"
)

// hashing sends every key to the owner of its key group.
type hashing struct{ owners partitioner.Owners }

func (h hashing) Route(hashes []uint64, tasks []uint16) {
	for i, hash := range hashes {
		tasks[i] = uint16(h.owners.Of(hash))
	}
}

// roundRobin ignores keys.
type roundRobin struct{ next, tasks int }

func (r *roundRobin) Route(hashes []uint64, tasks []uint16) {
	for i := range hashes {
		if r.next >= r.tasks {
			r.next %= r.tasks
		}
		tasks[i] = uint16(r.next)
		r.next++
	}
}

// greedy counts the records that one sender has sent to each task. As a router
// it is Partial Key Grouping: the lighter of two choices for every key.
type greedy []int

func (g greedy) Route(hashes []uint64, tasks []uint16) {
	for i, hash := range hashes {
		tasks[i] = g.send(hash, 2)
	}
}

// send takes the least loaded of a key's first choices, which may coincide. A
// tie goes to the earlier one. More than two choices, if there are as many as tasks, mean any task.
func (g greedy) send(hash uint64, choices int) uint16 {
	var best int
	if choices > 2 && choices >= len(g) {
		best = slices.Index(g, slices.Min(g))
	} else {
		best = g.choice(hash, 0)
		for seed := 1; seed < choices; seed++ {
			if task := g.choice(hash, seed); g[task] < g[best] {
				best = task
			}
		}
	}
	g[best]++
	return uint16(best)
}

// choice is one of a family of independent hash functions: MurmurHash3's finaliser over a seeded key.
func (g greedy) choice(hash uint64, seed int) int {
	x := hash + uint64(seed+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>33) * 0xff51afd7ed558ccd
	x = (x ^ x>>33) * 0xc4ceb9fe1a85ec53
	task, _ := bits.Mul64(x^x>>33, uint64(len(g)))
	return int(task)
}

const (
	// A key is in the head if its share is above 1/(headFactor * tasks).
	headFactor = 5
	// tolerance is the imbalance that D-Choices accepts when it works out d.
	tolerance = 1e-4
	// refreshRecords is how often D-Choices works out d. It does so for every record at first.
	refreshRecords = 256
)

// headTail is W-Choices and D-Choices: two choices for the tail, more for the head.
type headTail struct {
	sent   greedy
	sketch *spaceSaving
	// choices is what a key in the head gets. It follows the head if adaptive is set.
	choices  int
	adaptive bool
	shares   []float64
}

func newHeadTail(tasks int, adaptive bool) *headTail {
	// The authors' 100 counters would miss part of the head above 20 tasks.
	sketch := newSpaceSaving(max(100, 2*headFactor*tasks))
	return &headTail{sent: make(greedy, tasks), sketch: sketch, choices: max(tasks, 3), adaptive: adaptive}
}

func (h *headTail) Route(hashes []uint64, tasks []uint16) {
	for i, hash := range hashes {
		counter := h.sketch.add(hash)
		if seen := h.sketch.total; h.adaptive && (seen < refreshRecords || seen%refreshRecords == 0) {
			h.choices = choicesFor(h.head(), len(h.sent))
		}
		if h.inHead(counter) {
			tasks[i] = h.sent.send(hash, h.choices)
		} else {
			tasks[i] = h.sent.send(hash, 2)
		}
	}
}

// inHead leaves out keys seen once, or every key would be split at the start.
func (h *headTail) inHead(c counter) bool {
	seen := c.count - c.inherited
	return seen > 1 && seen*headFactor*len(h.sent) > h.sketch.total
}

// head returns the shares of the keys in the head, largest first.
func (h *headTail) head() []float64 {
	h.shares = h.shares[:0]
	for _, c := range h.sketch.counters {
		if h.inHead(c) {
			h.shares = append(h.shares, float64(c.count)/float64(h.sketch.total))
		}
	}
	return h.shares
}

// choicesFor returns D-Choices' d: the fewest choices with which the tasks that
// the first key, and the whole head, can expect to reach have room for them.
func choicesFor(head []float64, tasks int) int {
	if len(head) == 0 {
		return 2
	}
	n, whole := float64(tasks), 0.0
	for _, share := range head {
		whole += share
	}
	fits := func(d, keys int, share float64) bool {
		reached := 1 - math.Pow((n-1)/n, float64(keys*d))
		return share+math.Pow(reached, float64(d))*(whole-share)+reached*reached*(1-whole) <= reached+tolerance
	}
	d := max(2, int(math.Round(head[0]*n)))
	for d < tasks && (!fits(d, 1, head[0]) || !fits(d, len(head), whole)) {
		d++
	}
	return d
}
