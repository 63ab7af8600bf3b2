package partitioner

import "math"

const (
	// A key that brings one record a round puts up with a lead of
	// baseAllowance - eagerness. Lighter keys put up with more, so the heaviest spread first.
	baseAllowance, eagerness = 3, 1.5
	// replicaCost is the regret that buys a key its next replica, shared among those it has.
	replicaCost = 56
	// rent is the regret that a key pays off at each review. At dropCredit it gives up a replica.
	rent, dropCredit = 0.75, 200

	// A new hot key is taken to have brought one record in priorRounds.
	priorRounds = 16
	// rateKept is the weight that a key's rate gives to the past at each review.
	rateKept = 0.875
	// A key folds back to its owner below coldRate, and keeps at most replicasPerRate for each unit of rate.
	coldRate, replicasPerRate = 1.0 / 32, 8
	// An owner with more than swampedLead needs even its light keys to stay split.
	swampedLead = 12

	// probes is how many replicas are compared with the owner and the last choice for one record.
	probes = 7
)

// hotKey is a key that the sender has split. Its rate is its records a round: at 1 it fills a task by itself.
type hotKey struct {
	hash uint64
	// replicas are the tasks that it may go to, oldest first. The first is its owner.
	replicas []uint16
	// last is the replica that took its latest record, and cursor the next to be probed.
	last, cursor int
	// regret adds up how far the lightest replica was over the allowance, record by record.
	regret, allowance float32
	// records is a fading count of its records since the ledger's clock read since.
	records, since float32
}

// choose returns the least loaded replica. Of very many it probes a few in
// turn, which keeps up because a choice stays in the running until it is beaten.
func (k *hotKey) choose(loads *ledger) uint16 {
	lowest := min(loads.bid(k.replicas[0], 0), loads.bid(k.replicas[k.last], k.last))
	if k.cursor >= len(k.replicas) {
		k.cursor = 1
	}
	// The last stretch overlaps the one before it, to be as long.
	end := min(k.cursor+probes, len(k.replicas))
	for i := max(end-probes, 1); i < end; i++ {
		lowest = min(lowest, loads.bid(k.replicas[i], i))
	}
	k.last, k.cursor = int(uint16(lowest)), end
	k.records++
	return k.replicas[k.last]
}

// suffer notes the lead of the key's lightest replica, and reports whether the
// key has now lost more for want of another replica than one costs.
func (k *hotKey) suffer(lead float32) bool {
	k.regret += max(0, lead-k.allowance)
	return k.regret*float32(len(k.replicas)) > replicaCost
}

// reassess sets the key's allowance from its rate, and returns the rate.
func (k *hotKey) reassess(now float32) float32 {
	rate := k.records / (now - k.since)
	k.allowance = baseAllowance/float32(math.Sqrt(float64(rate))) - eagerness
	return rate
}

// review drops the replicas that the key no longer needs, newest first, and
// reports whether it is still split. The ledger's clock is about to restart.
func (k *hotKey) review(loads *ledger) bool {
	rate := k.reassess(loads.now)
	k.records, k.since = k.records*rateKept, (k.since-loads.now)*rateKept
	kept := len(k.replicas)
	if k.regret -= rent; k.regret < -dropCredit {
		kept, k.regret = kept-1, 0
	}
	k.replicas, k.last = k.replicas[:min(kept, 2+int(rate*replicasPerRate))], 0
	return len(k.replicas) > 1 && (rate >= coldRate || loads.lead(k.replicas[0]) > swampedLead)
}

// stride returns the step by which a key walks from its owner through all the other tasks.
func stride(hash uint64, tasks int) int {
	step := int(uint32(hash>>16) % uint32(tasks))
	for gcd(step, tasks) != 1 {
		step++
	}
	return step
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
