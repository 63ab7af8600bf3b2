package partitioner

import (
	"math"
	"slices"
)

// Distance is how far a task is from a sender.
type Distance uint8

// The distances, nearest first.
const (
	SameWorker Distance = iota
	SameRack
	Far
)

// TSAConfig describes the stage that a sender routes to.
type TSAConfig struct {
	Owners Owners
	Tasks  int
	// Distance has an entry for each task. Nil means that all are equally near.
	Distance []Distance
	// Symmetric promises that every worker has as many of the tasks, sends as
	// many records and sees the same mix of keys. Each sender can then give its
	// own worker's tasks more than their due. Without it each gives all tasks the same.
	Symmetric bool
	// Seed drives the sampling. Give each sender its own.
	Seed uint64
}

const (
	// reviewRounds is the time between reviews, at which the past fades and keys fold back.
	reviewRounds = 16
	// minRelief is how much lighter than a key's replicas some other task must be for the key to gain one.
	minRelief = 6
	// skipCost is how much lighter a task must be, times the key's rate, for each earlier candidate that it is to pass.
	skipCost = 1.6
	// nearCost is how much lighter a task on the sender's worker must be to pass them all.
	nearCost = 18
)

// TSA routes the records of one sender, so that every task gets the same load
// and few keys are split. A cold key goes to its owner. A key turns hot by
// coming often while its owner is overloaded, and then goes to the least loaded
// of its replicas. It gains one only while all that it has are overloaded.
//
// Its clock is the count of records, so it works the same at any rate.
type TSA struct {
	owners   Owners
	loads    ledger
	hot      hotSet
	suspects suspects
	// locality is nil unless the senders are symmetric.
	locality *locality
	// untilReview counts records.
	untilReview int
	// taken is room for grow to mark a key's replicas.
	taken []bool
}

// NewTSA returns a router that has seen no records.
func NewTSA(config TSAConfig) *TSA {
	t := &TSA{
		owners:      config.Owners,
		loads:       newLedger(config.Tasks, config.Distance),
		hot:         newHotSet(),
		suspects:    newSuspects(config.Tasks, config.Seed),
		untilReview: reviewRounds * config.Tasks,
		taken:       make([]bool, config.Tasks),
	}
	if config.Symmetric && slices.Contains(config.Distance, SameWorker) && slices.Max(config.Distance) > SameWorker {
		t.locality = &locality{sketch: NewSketch(localityKeys), random: dice(config.Seed)}
	}
	return t
}

// Route sets tasks[i] to the task that takes the record with hashes[i].
func (t *TSA) Route(hashes []uint64, tasks []uint16) {
	for len(hashes) > 0 {
		rows := min(len(hashes), t.untilReview)
		t.route(hashes[:rows], tasks[:rows])
		if t.locality != nil {
			t.locality.observe(hashes[:rows])
		}
		if t.untilReview -= rows; t.untilReview == 0 {
			t.review()
		}
		hashes, tasks = hashes[rows:], tasks[rows:]
	}
}

func (t *TSA) route(hashes []uint64, tasks []uint16) {
	for i, hash := range hashes {
		var task uint16
		if key := t.hot.find(hash); key != nil {
			task = key.choose(&t.loads)
			if key.suffer(t.loads.lead(task)) {
				t.grow(key)
			}
		} else {
			task = t.owners[GroupOf(hash)]
			if t.suspects.sample() && t.suspects.blame(hash, t.loads.lead(task)) {
				t.split(hash, task)
			}
		}
		t.loads.charge(task)
		tasks[i] = task
	}
}

// split makes a cold key hot.
func (t *TSA) split(hash uint64, owner uint16) {
	if len(t.hot.keys) < maxHotKeys {
		t.grow(t.hot.add(hotKey{hash: hash, replicas: []uint16{owner}, records: 1, since: t.loads.now - priorRounds}))
	}
}

// grow gives a key one more replica, unless it has all the light tasks already.
func (t *TSA) grow(key *hotKey) {
	task, lightest := t.candidate(key)
	if lightest > t.loads.lead(key.replicas[key.last])-minRelief {
		key.regret = -replicaCost
		return
	}
	key.replicas, key.last, key.regret = append(key.replicas, task), len(key.replicas), 0
}

// candidate returns the key's next replica, and the lowest lead of all that it could have.
//
// Every sender walks a key's candidates in the same order. A light key takes
// the next in line, so the senders share its replicas without talking. A heavy
// key skips ahead to a task that is short of work.
func (t *TSA) candidate(key *hotKey) (best uint16, lightest float32) {
	clear(t.taken)
	for _, task := range key.replicas {
		t.taken[task] = true
	}
	var (
		owner, tasks  = int(key.replicas[0]), len(t.taken)
		step, perSkip = stride(key.hash, tasks), skipCost / key.reassess(t.loads.now)
		keepNear      = t.locality != nil && t.locality.common(key.hash)
		skipped       float32
		lowest        float32
	)
	lowest, lightest = math.MaxFloat32, math.MaxFloat32
	for task := (owner + step) % tasks; task != owner; task = (task + step) % tasks {
		if t.taken[task] {
			continue
		}
		lead, detour := t.loads.lead(uint16(task)), skipped*perSkip
		if keepNear && t.loads.accounts[task].distance == SameWorker {
			detour = min(detour, nearCost)
		}
		if lead+detour < lowest {
			best, lowest = uint16(task), lead+detour
		}
		lightest, skipped = min(lightest, lead), skipped+1
	}
	return best, lightest
}

func (t *TSA) review() {
	t.hot.review(&t.loads)
	t.loads.review()
	t.suspects.review()
	if t.locality != nil && t.locality.due() {
		t.loads.favour(t.locality.estimate())
	}
	t.untilReview = reviewRounds * len(t.taken)
}
