package roll

import (
	"maps"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/tsalps/tsalps/transport"
)

type idleJob struct{ dismissed bool }

func (j *idleJob) Dismiss()    { j.dismissed = true }
func (j *idleJob) Ended() bool { return j.dismissed }

func TestAWorkerThatHearsOnlyChangesKnowsTheWholeRoll(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	book, worker := NewBook(1, nil), NewFollower[*idleJob](1)
	for index := uint64(2); index < 400; index++ {
		entries := make([]Entry, 1+random.IntN(3)+int(index%100/99)*2*keptChanges)
		for i := range entries {
			entries[i].Pipeline, entries[i].Gone = strconv.Itoa(random.IntN(50)), random.IntN(3) == 0
			if !entries[i].Gone && random.IntN(2) == 0 {
				entries[i].Attempt = index
			}
		}
		if book.Note(entries...); random.IntN(2) == 0 {
			continue
		}
		worker.Hear(book.Since(worker.Index()))
		again := book.Since(worker.Index())
		_, news := worker.Hear(again)
		if news || !maps.Equal(worker.attempts, book.attempts) || len(again.Attempts)+len(again.Gone) > 0 {
			t.Fatalf("at %d it knows %v of %v, and is then told %+v", index, worker.attempts, book.attempts, again)
		}
	}
}

func TestAnAssignmentIsTakenOnceAndOnlyWhileItMayBeCurrent(t *testing.T) {
	worker := NewFollower[*idleJob](7)
	worker.Hear(transport.Roll{Index: 10, Attempts: map[string]uint64{"p": 2}})
	for _, c := range []struct {
		what                        string
		attempt, index, incarnation uint64
		taken                       bool
	}{
		{"one that the roll has ended", 1, 9, 7, false},
		{"one for an earlier process", 2, 10, 6, false},
		{"the listed one", 2, 10, 7, true},
		{"the same again", 2, 10, 7, false},
		{"one that overtakes the roll, from an older leader", 3, 11, 0, true},
	} {
		assignment := transport.Assignment{Index: c.index, Incarnation: c.incarnation}
		assignment.Job = transport.Job{Pipeline: "p", Attempt: c.attempt}
		if taken := worker.Assign(&assignment, new(idleJob)); taken != c.taken {
			t.Errorf("%s: taken is %v", c.what, taken)
		}
	}
}

func TestAWorkerObeysOnlyTheFirstClusterThatKnowsIt(t *testing.T) {
	worker := NewFollower[*idleJob](7)
	for _, c := range []struct {
		what        string
		roll        transport.Roll
		taken, gone bool
	}{
		{"a roll for an earlier process", transport.Roll{Cluster: "b", Incarnation: 6, Index: 9}, false, false},
		{"that of an older leader", transport.Roll{Index: 1}, true, false},
		{"its successor", transport.Roll{Cluster: "a", Incarnation: 7, Index: 2, Attempts: map[string]uint64{"p": 0}}, true, false},
		{"another cluster", transport.Roll{Cluster: "b", Incarnation: 7, Index: 9}, false, false},
		{"another cluster's older leader", transport.Roll{Index: 9}, false, false},
		{"the deletion of the last pipeline", transport.Roll{Cluster: "a", Incarnation: 7, Index: 3}, true, true},
	} {
		if taken, _ := worker.Hear(c.roll); taken != c.taken || worker.Gone("p") != c.gone {
			t.Errorf("after %s: taken is %v, and gone %v", c.what, taken, worker.Gone("p"))
		}
	}
}
