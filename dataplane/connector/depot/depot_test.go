package depot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/brokertest"
)

// muddle writes rows through holds and crashes, and returns how many of each member count.
func (j *job) muddle(random *rand.Rand, urls []string) map[int]int {
	// written counts each member's rows, and saved does so as of the last checkpoint.
	written, saved, held := map[int]int{}, map[int]int{}, map[int]bool{}
	join := func() {
		for member, url := range urls {
			j.Put(uint64(member), j.local(url))
			j.Hold(uint64(member), held[member])
		}
	}
	join()
	for range 120 {
		switch member, event := random.IntN(len(urls)), random.IntN(20); {
		case event < 13:
			j.write(uint64(member), numbered(fmt.Sprint(member, " "), written[member], written[member]+1+event)...)
			written[member] += 1 + event
		case event < 14:
			held[member] = !held[member]
			j.Hold(uint64(member), held[member])
		case event < 18:
			j.checkpoint()
			saved = maps.Clone(written)
		default:
			if event == 19 {
				j.save()
				saved = maps.Clone(written)
			}
			j.restart()
			written, held[member] = maps.Clone(saved), false
			join()
		}
	}
	return written
}

func TestFilesGetEachRowOnceAndInOrderWhateverHappens(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, dir, j := rand.New(rand.NewPCG(seed, 0)), t.TempDir(), startJob(t, "g", new(memoryStore))
			urls := []string{dir + "/own", dir + "/both", dir + "/both", dir + "/parts/", dir + "/parts/"}
			brokertest.Check(t, os.WriteFile(urls[0], []byte("an earlier run\n"), 0o600))
			written := j.muddle(random, urls)
			for member := range urls {
				j.Hold(uint64(member), false)
			}
			j.finish()
			if count, few := j.Sick(1); count > 0 {
				t.Fatal(few)
			}
			for member, url := range urls {
				var own []string
				for line := range strings.Lines(contentOf(url)) {
					if strings.HasPrefix(line, fmt.Sprint(member, " ")) || member == 0 {
						own = append(own, strings.TrimSpace(line))
					}
				}
				expect(t, lines(own...), lines(numbered(fmt.Sprint(member, " "), 0, written[member])...))
			}
			if left, _ := j.store.List(t.Context(), "g/"); len(left) > 0 {
				t.Fatal("the store still has", left)
			}
		})
	}
}

func TestADeadDestinationDelaysNoOtherAndGetsItsBacklogAfterACrash(t *testing.T) {
	t.Parallel()
	j, dead, live := startJob(t, "g", new(memoryStore)), newPeer("dead", true), newPeer("live", false)
	join := func() {
		j.Put(1, dead.destination())
		j.Put(2, live.destination())
	}
	join()
	for n := range 300 {
		j.write(1, fmt.Sprint("d", n))
		j.write(2, fmt.Sprint("l", n))
		j.checkpoint()
		if n == 0 { // The pages that its one turn has taken cannot be merged, so that turn must not begin later.
			j.until("the dead one is sick", func() bool { count, _ := j.Sick(0); return count == 1 })
		}
	}
	j.until("the live one has all", func() bool { return live.got() == lines(numbered("l", 0, 300)...) })
	if _, few := j.Sick(5); few[0].Member != 1 || !errors.Is(few[0].Cause, errDown) || few[0].Rows != 300 || few[0].Failed {
		t.Fatal(few)
	}
	j.until("all is at rest", func() bool { return j.lanesWithRows() == 1 && j.atRest() })
	if pages, _ := j.store.List(t.Context(), "g/"); len(pages) > 2*mergedPages {
		t.Fatal("the backlog takes", len(pages), "pages")
	}
	j.restart()
	join()
	dead.down.Store(false)
	j.finish()
	expect(t, dead.got(), lines(numbered("d", 0, 300)...))
	expect(t, live.got(), lines(numbered("l", 0, 300)...))
}

func TestACheckpointCostsOnlyTheDestinationsThatWereWritten(t *testing.T) {
	t.Parallel()
	const members = 1500
	j, dir := startJob(t, "g", new(memoryStore)), t.TempDir()
	join := func() {
		for member := range uint64(members) {
			j.Put(member, j.local(fmt.Sprint(dir, "/", member)))
		}
	}
	join()
	for member := range uint64(members) {
		j.write(member, "first")
	}
	j.until("all has arrived", func() bool { return !j.Owes() && j.atRest() })
	before, state := j.store.written.Load(), j.resume.State
	if j.checkpoint(); !bytes.Equal(state, j.resume.State) {
		t.Fatal("the state has changed for no reason")
	}
	j.write(7, "second")
	j.until("it has arrived", func() bool { return !j.Owes() && j.atRest() })
	if cost := j.store.written.Load() - before; cost > 4*inlineBytes || len(j.resume.State) > 2*inlineBytes {
		t.Fatal(cost, len(j.resume.State))
	}
	j.restart()
	join()
	j.write(7, "third")
	j.write(8, "second")
	j.until("it has arrived", func() bool { return !j.Owes() })
	expect(t, contentOf(dir+"/7")+contentOf(dir+"/8"), lines("first", "second", "third", "first", "second"))
}

func TestMoreDirectoriesThanStayOpenGetTheirRows(t *testing.T) {
	for _, store := range []*memoryStore{nil, new(memoryStore)} {
		t.Run(fmt.Sprint(store != nil), func(t *testing.T) {
			t.Parallel()
			const members = mostOpen + 6
			j, dir := startJob(t, "g", store), t.TempDir()
			for member := range uint64(members) {
				j.Put(member, j.local(fmt.Sprint(dir, "/", member, "/")))
			}
			j.Put(members, j.local(dir+"/empty"))
			for _, row := range []string{"a", "b"} {
				for member := range uint64(members) {
					j.write(member, row)
				}
				j.until("all has arrived", func() bool { return !j.Owes() })
			}
			j.finish()
			for member := range members {
				expect(t, contentOf(fmt.Sprint(dir, "/", member, "/")), lines("a", "b"))
			}
			_, err := os.Stat(dir + "/empty")
			brokertest.Check(t, err)
		})
	}
}

func TestWithNoCheckpointsABacklogGoesToDiskAndIsBounded(t *testing.T) {
	t.Parallel()
	j, dead, rows := startJob(t, "", nil), newPeer("dead", true), numbered(strings.Repeat("x", 1000), 0, 20_000)
	j.pages.bound = 2 * looseBytes
	j.Put(1, dead.destination())
	for _, row := range rows {
		j.write(1, row)
	}
	if !j.Full() || !strings.Contains(fmt.Sprint(j.Trouble().Cause), "no input is read") {
		t.Fatal(j.Full(), j.Trouble())
	}
	dead.down.Store(false)
	j.until("there is room", func() bool { return !j.Full() })
	j.finish()
	expect(t, dead.got(), lines(rows...))
}

func TestAFailureIsOnlyItsMembersAndAnEditTakesTheBacklogAlong(t *testing.T) {
	t.Parallel()
	j, dir, dead := startJob(t, "g", new(memoryStore)), t.TempDir(), newPeer("dead", true)
	brokertest.Check(t, os.WriteFile(dir+"/file", nil, 0o600))
	other := j.local(dir + "/other")
	other.Kind = &Kind{Delivery: Replayed, Spelling: "csv"}
	for member, to := range []Destination{j.local(dir + "/file/below"), dead.destination(), j.local(dir + "/fine")} {
		j.Put(uint64(member), to)
		j.write(uint64(member), "a")
	}
	j.Put(3, dead.destination())
	j.write(3, "b")
	j.Put(4, dead.destination())
	j.write(4, "c")
	j.until("four are sick", func() bool { count, _ := j.Sick(0); return count == 4 && contentOf(dir+"/fine") == "a\n" })
	if _, few := j.Sick(2); !few[0].Failed || few[1].Failed || !strings.Contains(few[0].Cause.Error(), "cannot write") {
		t.Fatal(few)
	}
	j.Put(0, j.local(dir+"/mended"))
	j.Put(1, j.local(dir+"/moved"))
	j.Put(3, other)
	j.Remove(4)
	j.write(1, "later")
	refused := j.Refused()
	j.finish()
	expect(t, contentOf(dir+"/mended")+contentOf(dir+"/moved"), lines("a", "a", "later"))
	if count, _ := j.Sick(0); count > 0 || len(refused) != 1 || refused[0].Member != 3 || string(refused[0].Row) != "b" {
		t.Fatal(count, refused)
	}
}

func TestAMemberLeavesWithItsRowsUnlessItSharesAFile(t *testing.T) {
	t.Parallel()
	j, dir := startJob(t, "g", new(memoryStore)), t.TempDir()
	for member, url := range []string{"/own", "/both", "/both"} {
		j.Put(uint64(member), j.local(dir+url))
	}
	j.write(0, "shown")
	j.until("it has arrived", func() bool { return !j.Owes() })
	j.write(0, "owed")
	if _, err := j.Detach(1); !errors.Is(err, ErrShared) {
		t.Fatal(err)
	}
	states, err := j.Detach(0)
	brokertest.Check(t, err)
	handover, found, err := HandoverIn(connector.Resume{State: states[0]})
	j.checkpoint()
	j.restart()
	j.finish()
	if err != nil || !found || !handover.Continued || contentOf(dir+"/own")+string(handover.Rows) != lines("shown", "owed") {
		t.Fatal(handover, err, contentOf(dir+"/own"))
	}
}

func TestAnOlderGroupTakesOverTheOutputOfAYounger(t *testing.T) {
	t.Parallel()
	store, dir, dead := new(memoryStore), t.TempDir(), newPeer("dead", true)
	older, younger := startJob(t, "a", store), startJob(t, "b", store)
	join := func(j *job) {
		all := []Destination{j.local(dir + "/both"), j.local(dir + "/own"), j.local(dir + "/parts/"), dead.destination()}
		for member, to := range all {
			j.Put(uint64(member+1), to)
		}
	}
	older.Put(0, older.local(dir+"/both"))
	older.write(0, "older")
	join(younger)
	younger.Hold(1, true)
	writeAll := func(j *job, row string) {
		for member := range uint64(4) {
			j.write(member+1, row)
		}
	}
	writeAll(younger, "a")
	younger.until("it shows", func() bool { return contentOf(dir+"/own")+contentOf(dir+"/parts/") == "a\na\n" })
	writeAll(younger, "b")
	join(older)
	younger.checkpoint()
	defer younger.Quiet()()
	younger.until("it is adopted", func() bool { return older.Adopt(younger.Depot) == nil })
	older.checkpoint()
	older.restart()
	older.Put(0, older.local(dir+"/both"))
	join(older)
	writeAll(older, "c")
	dead.down.Store(false)
	older.finish()
	expect(t, contentOf(dir+"/both"), lines("older", "a", "b", "c"))
	expect(t, contentOf(dir+"/own")+contentOf(dir+"/parts/")+dead.got(), strings.Repeat(lines("a", "b", "c"), 3))
}

func TestAnEditMayChangeTheFormatOfAFileThatHasNoRowsYet(t *testing.T) {
	t.Parallel()
	j, path := startJob(t, "g", new(memoryStore)), t.TempDir()+"/out"
	j.Put(1, j.local(path))
	j.checkpoint()
	edited := j.local(path)
	edited.Spelling = "another header"
	j.Put(1, edited)
	j.write(1, "a")
	j.finish()
	expect(t, contentOf(path), lines("a"))
}

func TestAGateThatNoLongerOpensKeepsItsRowsFromTheOthers(t *testing.T) {
	t.Parallel()
	j, producer := startJob(t, "g", new(memoryStore)), newPeer("producer", false)
	var deleted atomic.Bool
	check := func(context.Context, Opening) (connector.Sink, error) {
		if deleted.Load() {
			return nil, &connector.Postponement{Cause: errDown}
		}
		return nil, nil //nolint:nilnil // A gate has no sink.
	}
	j.Put(1, Destination{Kind: &Kind{Delivery: Gate}, Key: "topic", Open: check, Behind: new(producer.destination())})
	j.Put(2, producer.destination())
	j.write(1, "before")
	j.until("it has passed", func() bool { return producer.got() == lines("before") })
	deleted.Store(true)
	j.lock.Lock()
	j.lanes["topic"].passed -= uint32(gateLifetime.Seconds())
	j.lock.Unlock()
	j.write(1, "after")
	j.write(2, "other")
	j.until("one is sick", func() bool { count, _ := j.Sick(0); return count == 1 && producer.got() == lines("before", "other") })
	deleted.Store(false)
	j.finish()
	expect(t, producer.got(), lines("before", "other", "after"))
}
