package partitioner

const (
	// At each review a task keeps this part of its lead, or of its lag. A lead
	// fades slowly, so a small lasting overload adds up to one that is noticed.
	leadKept, lagKept = 0.98, 0.9
	// maxLag bounds the burst with which a starved task catches up.
	maxLag = 28
	// handicapPerStep is how much lighter a task must be to beat one that is a Distance nearer.
	handicapPerStep = 0.125
)

// ledger is one sender's account of the load that it has put on each task.
//
// Time is counted in rounds: one round is as many records as there are tasks.
// A task that gets its due stays level with the clock, and its lead is how many
// records it has had beyond that, which is this sender's part of its queue.
type ledger struct {
	accounts []account
	// now is the rounds since the last review, and tick what one record adds to it.
	now, tick float32
}

type account struct {
	// load includes the task's handicap, so the lowest is the lightest task or the nearest of those about as light.
	load float32
	// price is what a record adds to load. It is 1 when all tasks are due the same.
	price    float32
	distance Distance
}

func (a *account) handicap() float32 { return handicapPerStep * float32(a.distance) }

func newLedger(tasks int, distances []Distance) ledger {
	accounts := make([]account, tasks)
	for task := range accounts {
		accounts[task].price = 1
		if distances != nil {
			accounts[task].distance = distances[task]
			accounts[task].load = accounts[task].handicap()
		}
	}
	return ledger{accounts: accounts, tick: 1 / float32(tasks)}
}

func (l *ledger) lead(task uint16) float32 { return l.accounts[task].load - l.now }

// bid packs a task's load above a tag, so that min finds the tag of the lightest without a branch.
func (l *ledger) bid(task uint16, tag int) int64 {
	const fractions = 256
	return int64(l.accounts[task].load*fractions)<<16 | int64(tag)
}

func (l *ledger) charge(task uint16) {
	account := &l.accounts[task]
	account.load += account.price
	l.now += l.tick
}

// favour makes the given share of all records due to the tasks on the sender's
// worker, on top of an even split of the rest.
func (l *ledger) favour(share float32) {
	var near float32
	for _, account := range l.accounts {
		if account.distance == SameWorker {
			near += l.tick
		}
	}
	for task := range l.accounts {
		due := 1 - share
		if l.accounts[task].distance == SameWorker {
			due += share / near
		}
		l.accounts[task].price = 1 / due
	}
}

// review lets the past fade, and restarts the clock at the tasks' mean.
func (l *ledger) review() {
	var mean float32
	for task := range l.accounts {
		account := &l.accounts[task]
		lead := account.load - account.handicap() - l.now
		account.load = max(lead*leadKept, lead*lagKept, -maxLag)
		mean += account.load / account.price * l.tick
	}
	for task := range l.accounts {
		l.accounts[task].load += l.accounts[task].handicap() - mean
	}
	l.now = 0
}
