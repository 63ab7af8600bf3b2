package dataplane_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/dataplane/rejects"
	"github.com/tsalps/tsalps/transport"
)

const quickCommits = 5 * time.Millisecond

func TestAnIdleGroupTakesNoCheckpointAndASmallChangeASmallOne(t *testing.T) {
	inBulk(t)
	t.Parallel()
	const devices = 5000
	byArrival := strings.NewReplacer(", time: at, lateness: 0s", "", "tumble: 1m", "session: 1h").Replace(deviceRule)
	f := newFleet(t, devices, quickCommits, byArrival)
	f.report(devices, 0)
	f.report(1, 0)
	saved := f.latest.Load()
	if saved.Written > saved.Bytes/10 {
		t.Errorf("one record wrote %d of %d bytes", saved.Written, saved.Bytes)
	}
	// The last record's effects may still be on their way to a checkpoint or two.
	eventually(t, "no checkpoint is taken of nothing", func() bool {
		before := f.latest.Load().Number
		time.Sleep(40 * quickCommits)
		return f.latest.Load().Number == before
	})
}

func TestWindowsByArrivalCloseWithNoCheckpointOrRecordToPromptThem(t *testing.T) {
	t.Parallel()
	byArrival := strings.NewReplacer(", time: at, lateness: 0s", "", "tumble: 1m", "tumble: 200ms").Replace(deviceRule)
	f := newFleet(t, 2, time.Hour, byArrival)
	f.feed(`{"device":"d1","temp":3}` + "\n")
	eventually(t, "the window has closed", func() bool { return len(f.out.lines()) == 1 })
}

// It measures the heap, so it runs alone.
func TestEditsLeaveNothingBehind(t *testing.T) {
	inBulk(t)
	f := newFleet(t, 10, 20*quickCommits, deviceRule)
	edits := func(from, to int) {
		for i := from; i < to; i++ {
			// Each has a shape, a kind, a reading and a clock of its own, and some state.
			rule := strings.NewReplacer("1m", fmt.Sprint(i+1, "m"), "float}", fmt.Sprintf("float, f%d: int}", i)).Replace(deviceRule)
			f.edit(7, f.define(fmt.Sprintf(rule, 7, 0))[0])
			f.feed(`{"device":"d7","at":"2006-01-02T00:00:00Z","temp":3}` + "\n")
		}
		// The journal of a step that is gone lasts until a checkpoint.
		eventually(t, "all is saved", func() bool { return f.latest.Load().Records.Read == int64(to) })
	}
	const some, many, leastLeak, rounds = 50, 300, 1000, 4
	edits(0, some)
	// A leak shows in every round. A buffer that is in use, or that a backlog has enlarged, shows in one.
	for round := range rounds {
		before := liveHeap()
		edits(some+round*many, some+(round+1)*many)
		left := liveHeap() - before
		if left <= many*leastLeak {
			break
		}
		if round == rounds-1 {
			t.Errorf("%d edits still left %d bytes", many, left)
		}
	}
	if observed, err := f.job.Observe(t.Context()); err != nil || observed.Group.Shapes != 2 || observed.Group.Members != 10 {
		t.Errorf("the group is %+v: %v", observed.Group, err)
	}
}

func TestEachStepOfAMemberCanBeSampled(t *testing.T) {
	t.Parallel()
	f, minute := newFleet(t, 3, quickCommits, deviceRule), 0
	for step, want := range map[string]string{"filter": `"temp":20.5`, "aggregate": `"n":1`, "write": `"rule":1`} {
		var rows []json.RawMessage
		eventually(t, "there is a sample of "+step, func() bool {
			sampled := make(chan error)
			go func() {
				sample, err := f.job.SampleMember(t.Context(), 2, step, "")
				rows = sample.Records
				sampled <- err
			}()
			for range 2 {
				minute++
				f.report(3, minute)
			}
			if err := <-sampled; err != nil {
				t.Fatal(err)
			}
			return len(rows) > 0
		})
		for _, row := range rows {
			if !strings.Contains(string(row), want) || strings.Contains(string(row), `"":`) {
				t.Errorf("step %s gave %s", step, row)
			}
		}
	}
}

func TestABadRecordIsStoredOnceAndShownForEachMember(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 3, quickCommits, `name: rule%[1]d
steps:
  - read: {url: input, follow: true, fields: {n: int}}
  - {name: common%[1]d, map: {m: 6 %% n}}
  - {name: own%[1]d, map: {m: 6 %% (n - 10 - %[1]d + %[2]d)}}
  - write: {url: "-"}
`)
	f.feed("{\"broken\n{\"n\":0}\n{\"n\":11}\n")
	eventually(t, "all is saved", func() bool { return f.latest.Load().Records.Read == 3 })
	stored := f.job.LastRejects()
	if lines := splitLines(string(stored)); len(lines) != 3 {
		t.Errorf("the group has stored %q", lines)
	}
	for i, want := range [][]string{{"common0:2", "read:1"}, {"common1:2", "own1:3", "read:1"}} {
		own, err := member.RejectsOf(f.members[i].Definition, stored)
		var got []string
		for _, line := range splitLines(string(own)) {
			var reject rejects.Reject
			if json.Unmarshal([]byte(line), &reject) != nil || reject.Pipeline+reject.Shared != "" {
				t.Errorf("%s is not as it would be alone", line)
			}
			got = append(got, fmt.Sprint(reject.Step, ":", reject.Line))
		}
		expectLines(t, sorted(got), want...)
		if counted := f.job.Members([]uint64{f.members[i].Number})[0].Records; err != nil || counted.Rejected != int64(len(want)) {
			t.Errorf("rule%d has counted %+v: %v", i, counted, err)
		}
	}
}

func TestTheHeavyAndTheBrokenAreNamed(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 50, quickCommits, deviceRule)
	broken := transport.Member{Number: 99, Definition: f.members[0].Definition}
	broken.Definition.Name, broken.Definition.Text, broken.Definition.Values = "broken", "steps: 3\n", ""
	if err := f.job.Amend(t.Context(), transport.Table{Members: []transport.Member{broken}}); err != nil {
		t.Fatal(err)
	}
	eventually(t, "they are named", func() bool {
		f.feed(strings.Repeat(`{"device":"d7","at":"2006-01-02T00:00:00Z","temp":3}`+"\n", 100))
		time.Sleep(20 * time.Millisecond)
		observed, err := f.job.Observe(t.Context())
		if group := observed.Group; err != nil || group.SickCount != 1 || !group.Sick[0].Failed || group.Sick[0].Name != "broken" {
			t.Fatalf("the group is %+v: %v", group, err)
		}
		return len(observed.Group.Heavy) == 1 && observed.Group.Heavy[0].Name == "rule7" && observed.Group.Heavy[0].Share == 1
	})
}
