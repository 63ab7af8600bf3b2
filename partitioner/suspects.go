package partitioner

const (
	// coldAllowance is the lead from which a task's cold keys are blamed for it.
	coldAllowance = 1
	// A key is hot once it has more than hotBlame, which takes at least two records.
	hotBlame = 48
	// blameReviews is the half-life of blame.
	blameReviews = 32
	// There are baseSuspects counters, and suspectsPerTask more for each task.
	baseSuspects, suspectsPerTask = 64, 4
	// After patience blamed keys of which none came twice, the gap between samples may reach maxGap.
	patience, maxGap = 64, 8
)

// suspects finds the cold keys that overload their owners. It counts only the
// records that go to a task with a lead, weighted by that lead. So a heavy key
// is found in a few records, and a common key on a task with room is left alone.
type suspects struct {
	blames counters
	// strangers counts the blamed keys since one came twice, and skip the records before the next sample.
	strangers, skip int
	reviews         int
	random          dice
}

func newSuspects(tasks int, seed uint64) suspects {
	return suspects{blames: newCounters(baseSuspects + suspectsPerTask*tasks), random: dice(seed)}
}

// sample reports whether to look at the next cold record.
func (s *suspects) sample() bool {
	s.skip--
	return s.skip < 0
}

// blame charges a key with its owner's lead, and reports whether that makes it hot.
func (s *suspects) blame(hash uint64, lead float32) bool {
	if s.strangers > patience {
		s.skip = s.random.below(maxGap)
	}
	if lead <= coldAllowance {
		return false
	}
	weight := min(uint32(lead), hotBlame)
	total := s.blames.add(hash, weight)
	if s.strangers++; total > weight {
		s.strangers, s.skip = 0, 0
	}
	if total > hotBlame {
		s.blames.forget(hash)
	}
	return total > hotBlame
}

func (s *suspects) review() {
	if s.reviews++; s.reviews%blameReviews == 0 {
		s.blames.halve()
	}
}

// dice is a seeded source of random numbers that costs nothing to make.
type dice uint64

func (d *dice) below(n int) int {
	*d += golden
	return int(mix(uint64(*d)) % uint64(n))
}
