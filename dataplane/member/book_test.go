package member_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane/eventtime"
	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

const (
	second    = int64(time.Second)
	byEvent   = ", time: t, lateness: 0s"
	laxer     = ", time: t, lateness: 1s"
	byArrival = ""
	minutes   = "aggregate: {window: {tumble: 1m}, compute: {n: count()}}"
	hours     = "aggregate: {window: {tumble: 1h}, compute: {n: count()}}"
	stateless = "select: [t]"
)

// group is a book, with the test as its reader and its coordinator.
type group struct {
	*member.Book
	t *testing.T
}

func newGroup(t *testing.T) group {
	t.Helper()
	return group{member.NewBook(member.NewTable()), t}
}

func (g group) put(number uint64, timing, step string) *member.Member {
	g.t.Helper()
	definitions, err := pipeline.Define("rule.yaml", fmt.Appendf(nil, `name: rule%d
steps:
  - read: {url: "in/*", follow: true, format: json, fields: {t: time}%s}
  - %s
  - write: {url: "-"}`, number, timing, step), os.LookupEnv, "/")
	if err != nil {
		g.t.Fatal(err)
	}
	parsed, err := pipeline.NewCatalogue().Member(definitions[0])
	if err != nil {
		g.t.Fatal(err)
	}
	return g.Amend().Put(number, parsed)
}

// read gives a partition two records at some time, since one alone is not believed, and walks a barrier.
func (g group) read(id int, name string, at int64) {
	g.Dials.Note(id, name)
	for _, clock := range g.Broad {
		run := &eventtime.Run{Partition: id, Name: name, Arrival: time.Now()}
		g.Dials.Stamp(clock.Slot, run, []int64{at, at}, make([]int64, 2), time.Hour)
	}
	g.Advance(g.Dials.Ticks())
}

func (g group) expectClosed(m *member.Member, want int64) {
	g.t.Helper()
	if m.Clock.Closed != want {
		g.t.Errorf("the watermark of %s is %d, and not %d", m.Name, m.Clock.Closed, want)
	}
}

func TestANewClockWaitsForThePartitionsThatWereFoundBefore(t *testing.T) {
	g := newGroup(t)
	g.put(1, byEvent, stateless)
	g.Dials.Wake(0, "a")
	g.Dials.Wake(1, "b")
	edited := g.put(1, byEvent, minutes)
	g.read(0, "a", 500*second)
	g.expectClosed(edited, record.NoTime)
	g.read(1, "b", 100*second)
	g.expectClosed(edited, 100*second)
}

func TestANewClockDoesNotWaitForAPartitionThatIsKnownToBeIdle(t *testing.T) {
	g := newGroup(t)
	g.put(1, byEvent, minutes)
	g.read(0, "a", 100*second)
	g.read(1, "b", 100*second)
	g.Dials.TrustIdle()
	g.Dials.Rest(1, time.Now())
	edited := g.put(1, laxer, minutes)
	g.read(0, "a", 500*second)
	if g.expectClosed(edited, 499*second); !g.Dials.Wait() {
		t.Error("nothing waits for the partition that is awake")
	}
	if g.Dials.Rest(0, time.Now()); g.Dials.Wait() {
		t.Error("something waits though all partitions are idle")
	}
}

func TestAnAdoptedClockFollowsTheNumbersOfItsNewReader(t *testing.T) {
	older, younger := newGroup(t), newGroup(t)
	older.put(1, byEvent, stateless)
	// The file was rotated before the younger began.
	older.read(0, "log", 0)
	older.Dials.Rest(0, time.Now())
	older.Dials.TrustIdle()
	older.read(1, "log", 100*second)
	// Only the older has found this one idle yet.
	older.read(2, "other", 100*second)
	older.Dials.Rest(2, time.Now())
	theirs := younger.put(2, byEvent, minutes)
	younger.read(0, "log", 100*second)
	younger.read(1, "other", 100*second)

	adopted := older.Amend().Adopt(theirs, theirs.Member, younger.Amend(), map[int64]int64{})
	older.expectClosed(adopted, 100*second)
	older.read(1, "log", 500*second)
	older.expectClosed(adopted, 500*second)
}

func TestOnlyStateThatIsKeptHoldsAMemberToItsWatermark(t *testing.T) {
	g := newGroup(t)
	g.put(1, byArrival, minutes)
	g.Dials.Arrive(time.Now().UnixNano())
	g.read(0, "a", 0)
	edited := g.put(1, byEvent, hours)
	g.read(0, "a", 100*second)
	g.expectClosed(edited, 100*second)
}

func TestTimesFromTheFutureDoNotMoveTheArrivalsOfOthers(t *testing.T) {
	g, now := newGroup(t), time.Now().UnixNano()
	future := now + 2*int64(time.Hour)
	g.put(1, byEvent, minutes)
	g.read(0, "a", future)
	edited, other := g.put(1, byArrival, minutes), g.put(2, byArrival, minutes)
	g.Dials.Arrive(now)
	g.read(0, "a", future)
	g.expectClosed(edited, future)
	g.expectClosed(other, now)
}

func TestSteadyWorkIsHeavyHoweverRareTheBarriersAndOneWaitIsNot(t *testing.T) {
	g, began := newGroup(t), time.Now()
	working, waiting := g.put(1, byEvent, stateless), g.put(2, byEvent, stateless)
	g.Weigh(began)
	var tallier member.Tallier
	for range 100 {
		tallier.Charge([]int64{int64(working.Slot)}, 10*time.Millisecond)
	}
	tallier.Charge([]int64{int64(waiting.Slot)}, 100*time.Millisecond)
	g.Enter(new(tallier.Take()))
	g.Weigh(began.Add(2 * time.Second))
	if heavy := g.Heaviest(); len(heavy) != 1 || heavy[0].Number != working.Number || heavy[0].Cores < 0.4 {
		t.Errorf("the heavy are %+v", heavy)
	}
}
