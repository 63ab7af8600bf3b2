package campaign

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// kind is a kind of fault.
type kind string

const (
	kill           kind = "kill"
	freeze         kind = "freeze"
	networkCut     kind = "network cut"
	fullDisk       kind = "full disk"
	damagedFile    kind = "damaged file"
	brokerRestart  kind = "broker restart"
	rollingRestart kind = "rolling restart"
)

func kinds() []kind {
	return []kind{kill, freeze, networkCut, fullDisk, damagedFile, brokerRestart, rollingRestart}
}

const (
	// longestDelay is from the start of a change to the fault. Most are far shorter, since a change soon ends.
	longestDelay = 60 * time.Millisecond
	// longestHold is past the two seconds after which a silent worker counts as lost.
	longestHold = 3 * time.Second
)

// fault is one entry of a schedule.
type fault struct {
	kind   kind
	change change
	// victims are roles, since who has them depends on timing that no seed repeats.
	victims     []role
	delay, hold time.Duration
	// dice seeds the choices that depend on what is found.
	dice uint64
}

// deck deals each of its cards once before it deals any again.
type deck[Card any] struct{ cards, left []Card }

func (d *deck[Card]) deal(random *rand.Rand) Card {
	if len(d.left) == 0 {
		for _, i := range random.Perm(len(d.cards)) {
			d.left = append(d.left, d.cards[i])
		}
	}
	card := d.left[0]
	d.left = d.left[1:]
	return card
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// schedule returns the faults of a seed. A longer schedule starts with a shorter one.
func schedule(seed uint64, count int) (faults []fault) {
	random := rand.New(rand.NewPCG(seed, 0))
	dealt, changes := deck[kind]{cards: kinds()}, map[kind]*deck[change]{}
	for _, k := range kinds() {
		changes[k] = &deck[change]{cards: allChanges()}
	}
	for range count {
		f := fault{kind: dealt.deal(random), dice: random.Uint64()}
		f.change = changes[f.kind].deal(random)
		f.delay = time.Duration(random.Float64() * random.Float64() * float64(longestDelay))
		f.hold = time.Duration(random.Int64N(int64(longestHold))).Round(time.Millisecond)
		f.victims = pick(random, []role{leader}, []role{follower}, []role{lead}, []role{lead}, []role{helper}, []role{leader, lead})
		switch {
		case f.kind == damagedFile: // A cluster cannot outlive the logs of most of its servers.
			f.victims = f.victims[:1]
		case f.kind == kill && random.IntN(10) == 0:
			f.victims = []role{everyone}
		}
		faults = append(faults, f)
	}
	return faults
}

func (f fault) String() string { return fmt.Sprintf("%s during %s", f.kind, f.change) }
