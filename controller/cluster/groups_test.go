package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

const theGroup = "@in-json"

// sharing is a pipeline that groups with the others of its kind.
func sharing(name, site, key string) pipeline.Definition {
	return pipeline.Definition{Name: name, File: "test.yaml", Directory: "/data", Text: fmt.Sprintf(`
name: %[1]s
labels: {site: %s}
steps:
  - read: {url: in.json, format: json, follow: true, fields: {a: string, b: string}}
  - {name: count, aggregate: {by: [%s], compute: {n: count()}}}
  - write: {url: %[1]s/, format: json}
`, name, site, key)}
}

func (w *world) memberNames() (names []string) {
	for member := range w.leader().store.Members("") {
		names = append(names, member.Name())
	}
	return names
}

func TestASubmissionCountsWholeOrNotAtAllAndPrunesOnlyWhatItSelects(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 0, 0)
	must(w.apply(submit(sharing("a", "north", "a"), sharing("b", "north", "a"), sharing("c", "south", "a"))))(w)
	next := submit(sharing("a", "north", "a"), sharing("d", "north", "a")).Pipelines
	for want, refused := range map[string]Submission{
		"takes a selector":  {Pipelines: next, Prune: true},
		"no pipeline of":    {Pipelines: next, Prune: true, Selector: "site=south"},
		"add --prune":       {Pipelines: next, Selector: "site=north"},
		"two pipelines":     {Pipelines: append(next[:2:2], next[0]), Prune: true, Selector: "site=north"},
		"nowhere":           {Pipelines: append(next[:2:2], sharing("e", "north", "nowhere")), Prune: true, Selector: "site=north"},
		"only the cluster ": submit(pipeline.GroupDefinition(theGroup, next[0])),
	} {
		if _, err := w.apply(refused); !errors.Is(err, view.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	if names := w.memberNames(); !slices.Equal(names, []string{"a", "b", "c"}) {
		t.Fatalf("the refusals left %v", names)
	}
	for _, want := range []string{"a unchanged 1,d create 1,b delete 1,", "a unchanged 1,d unchanged 1,"} {
		var got strings.Builder
		for _, change := range must(w.apply(Submission{Pipelines: next, Prune: true, Selector: "site=north"}))(w) {
			fmt.Fprint(&got, change.Name, " ", change.Effect, " ", change.Revision, ",")
		}
		if names := w.memberNames(); got.String() != want || !slices.Equal(names, []string{"a", "c", "d"}) {
			t.Errorf("got %s and %v", got.String(), names)
		}
	}
	must(w.delete(theGroup))(w)
	if state := w.leader().store.Export(); len(state.Pipelines)+len(w.memberNames()) > 0 {
		t.Errorf("deleting the group left %+v", state)
	}
}

func TestABacklogIsDeletedOnlyOnPurpose(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 8)
	worker := w.workers["w1"]
	worker.set(func(s *script) { s.group, s.table = &pipeline.GroupObservation{}, math.MaxInt64 })
	handle(worker, transport.Figures, func(asked transport.Inquiry) []pipeline.MemberFigures {
		return slices.Repeat([]pipeline.MemberFigures{{BacklogBytes: 1}}, len(asked.Members))
	})
	kept := sharing("kept", "north", "a")
	must(w.apply(submit(kept, sharing("stopped", "north", "a"), sharing("healthy", "north", "a"))))(w)
	w.eventually("the group runs", func() bool {
		group, _ := w.leader().store.Pipeline(theGroup)
		return group.Phase == raftstore.Running
	})
	must(named(w, (*Controller).Stop, "stopped"))(w)
	must(w.delete("healthy"))(w)
	_, pruning := w.apply(Submission{Pipelines: submit(kept).Pipelines, Prune: true, Selector: "site=north"})
	_, deleting := w.delete("stopped")
	for flag, err := range map[string]error{"--discard-state": pruning, "--discard-backlog": deleting} {
		if !errors.Is(err, view.ErrConflict) || !strings.Contains(err.Error(), flag) {
			t.Errorf("want %s, got %v", flag, err)
		}
	}
	must(w.leader().Delete(t.Context(), "stopped", true))(w)
	if names := w.memberNames(); !slices.Equal(names, []string{"kept"}) {
		t.Errorf("got %v", names)
	}
}

func TestAHotMemberIsLiftedOutThoughTheLeaderChanges(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 8)
	w.workers["w1"].set(func(s *script) { s.group, s.table = &pipeline.GroupObservation{}, math.MaxInt64 })
	must(w.apply(submit(sharing("p", "north", "a"), sharing("q", "north", "a"))))(w)
	w.eventually("the group runs", func() bool { return w.workers["w1"].read().job.Group })
	if _, err := w.apply(submit(sharing("q", "north", "b"))); !errors.Is(err, view.ErrConflict) {
		t.Errorf("an edit that loses a member's state got %v", err)
	}
	hot, _ := w.leader().store.Member("p")
	w.workers["w1"].set(func(s *script) {
		s.group = &pipeline.GroupObservation{Heavy: []pipeline.HeavyMember{{Number: hot.Number, Name: "p", Share: 0.9, Cores: 1}}}
	})
	w.eventually("it is to be lifted", func() bool { return w.leader().store.Census(theGroup).Lifting == 1 })

	earlier := w.leader()
	w.kill(earlier)
	w.check(w.addServer(earlier.name, earlier.directory))
	job := w.workers["w1"].read().job.Job
	must(ask(w, func(ctx context.Context, c *Controller) (transport.Verdict, error) {
		return transport.Commit.Do(ctx, c.node, c.node.Address(), transport.Commitment{
			Job: job, Checkpoint: pipeline.Checkpoint{Number: 1}, Lifted: map[uint64]pipeline.Checkpoint{hot.Number: {Number: 1}},
		})
	}))(w)
	w.eventually("it runs alone", func() bool { return w.record().Phase == raftstore.Running })
	record := w.record()
	if record.Checkpoint.Number != 1 || !strings.Contains(record.Decisions[0].Reason, "90% of the group's time") {
		t.Errorf("got %+v", record)
	}
}

func TestABackupHasTheMembersOfItsEndAndNoNumberIsUsedAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 0, 0)
	must(w.apply(submit(sharing("a", "north", "a"), sharing("b", "north", "a"), sharing("gone", "north", "a"))))(w)
	gone, _ := w.leader().store.Member("gone")
	group, _ := w.leader().store.Pipeline(theGroup)
	w.check(w.blobs.Put(t.Context(), group.ID+"/state", []byte("state")))
	var backup bytes.Buffer
	meanwhile := sync.OnceFunc(func() { must(w.delete("gone"))(w) })
	w.check(w.leader().Backup(t.Context(), writerFunc(func(data []byte) (int, error) {
		meanwhile()
		return backup.Write(data)
	})))
	other := newWorld(t, 1, 0, 0)
	must(other.leader().Restore(t.Context(), &backup))(t)
	must(other.apply(submit(sharing("new", "north", "a"))))(t)
	added, _ := other.leader().store.Member("new")
	if names := other.memberNames(); !slices.Equal(names, []string{"a", "b", "new"}) || added.Number <= gone.Number {
		t.Errorf("got %v, and the number %d after %d", names, added.Number, gone.Number)
	}
}
