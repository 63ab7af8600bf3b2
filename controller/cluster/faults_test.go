package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/cluster/fleet"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

func TestALostWorkerIsReplacedAndFenced(t *testing.T) {
	t.Parallel()
	kill := func(f *fakeWorker) { _ = f.node.Close() }
	freeze := func(f *fakeWorker) { f.set(func(s *script) { s.frozen = true }) }
	lead := func(s view.Status) string { return s.Lead }
	for name, fault := range map[string]struct {
		strike func(*fakeWorker)
		victim func(view.Status) string
	}{
		"killed lead": {kill, lead}, "killed helper": {kill, helperOf},
		"frozen lead": {freeze, lead}, "frozen helper": {freeze, helperOf},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 1, 3, 3)
			first, job := w.run(8), w.job().Job
			w.checkpoint(job, 1)
			victim := fault.victim(first)
			fault.strike(w.workers[victim])
			second := w.await(raftstore.Running, first.Attempt)
			if stage := second.Stages[1]; tasksOn(second, victim) > 0 || stage.Parallelism != 5 || stage.Wanted != 8 {
				t.Errorf("it recovered as %+v", second)
			}
			if w.checkpoint(job, 2) || w.job().From.Number != 1 {
				t.Error("the old attempt could commit, or the new one did not start from the checkpoint")
			}
			told := fmt.Sprint(must(named(w, (*Controller).Explain, "p"))(t), w.members())
			if !strings.Contains(told, "worker "+victim+" is lost") || !strings.Contains(told, victim+" lost") {
				t.Errorf("the loss is not told in %s", told)
			}
			w.addWorker(victim, 3)
			w.eventually("the pin is met again", func() bool { return w.status().Stages[1].Parallelism == 8 })
		})
	}
}

func TestWorkersThatCannotReachEachOtherAreParted(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 3, 8)
	first := w.run(6)
	w.workers[first.Lead].set(func(s *script) { s.cutOff = helperOf(first) })
	if last := w.await(raftstore.Running, first.Attempt); tasksOn(last, helperOf(first)) > 0 || last.Attempt > first.Attempt+2 {
		t.Errorf("it ended up as %+v", last)
	}
}

func TestANewLeaderAdoptsJobsAndFinishesChanges(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 3, 3, 8)
	first := w.run(3)
	lead := w.workers[first.Lead]
	// interrupt kills the leader when it has committed a request that the lead has not yet heard.
	interrupt := func(request func(context.Context, *Controller) error, committed func(raftstore.Pipeline) bool) {
		lead.set(func(s *script) { s.deaf = true })
		old := w.leader()
		var asking sync.WaitGroup
		asking.Go(func() {
			if _, moved := errors.AsType[*NotLeaderError](request(t.Context(), old.Controller)); !moved {
				t.Error("the request did not end with its leader")
			}
		})
		w.eventually("it is committed", func() bool { return committed(w.record()) })
		w.kill(old)
		asking.Wait()
		lead.set(func(s *script) { s.deaf = false })
		w.check(w.addServer(old.name, old.directory))
	}
	interrupt(func(ctx context.Context, c *Controller) error {
		return errorOf(c.Rescale(ctx, "p", view.Rescaling{Step: "count", Tasks: 6}))
	},
		func(record raftstore.Pipeline) bool { return record.Pins["count"] == 6 })
	if second := w.await(raftstore.Running, 0); second.Attempt != first.Attempt ||
		!reflect.DeepEqual(w.job().Plan, w.record().Plan) {
		t.Errorf("the new leader made it %+v", second)
	}
	interrupt(func(ctx context.Context, c *Controller) error { return errorOf(c.Stop(ctx, "p")) },
		func(record raftstore.Pipeline) bool { return record.Retiring })
	if w.await(raftstore.Stopped, 0); lead.read().report.State != transport.Suspended {
		t.Error("it stopped with no last checkpoint")
	}
}

func TestADrainWaitsForTheStateToMove(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 3, 8)
	first := w.run(6)
	lead, leaving := w.workers[first.Lead], helperOf(first)
	lead.set(func(s *script) { s.slow = true })
	drained, c := make(chan error), w.leader()
	go func() { drained <- errorOf(c.Drain(t.Context(), leaving)) }()
	w.eventually("the lead has a plan without it", func() bool {
		return fleet.TasksByWorker(lead.read().job.Plan.Stages)[leaving] == 0
	})
	if members := fmt.Sprint(w.members()); !strings.Contains(members, leaving+" draining") {
		t.Errorf("got %s", members)
	}
	lead.set(func(s *script) { s.slow = false })
	w.check(<-drained)
	_ = w.workers[leaving].node.Close()
	must(named(w, (*Controller).Remove, leaving))(t)
	if must(w.rescale("count", 2))(t); w.status().Attempt != first.Attempt || len(w.members().Workers) != 2 {
		t.Errorf("got %+v and %+v", w.status(), w.members())
	}
}

func TestServersComeAndGo(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 3, 1, 8)
	w.run(1)
	w.refused(view.ErrConflict, "another --name", w.addServer("s2", t.TempDir()))
	url := w.url
	w.url = t.TempDir()
	w.refused(view.ErrConflict, "leave out --store", w.addServer("s4", t.TempDir()))
	w.url = url

	wiped := w.servers[2]
	w.kill(wiped)
	w.check(w.addServer(wiped.name, t.TempDir()))
	if servers := w.members().Servers; len(servers) != 3 || servers[2].Address != w.servers[2].node.Address() {
		t.Errorf("got %+v", servers)
	}
	removed := w.leader()
	must(named(w, (*Controller).Remove, removed.name))(t)
	if w.kill(removed); len(w.members().Servers) != 2 {
		t.Errorf("got %+v", w.members())
	}

	survivor := w.leader()
	for len(w.servers) > 0 {
		w.kill(w.servers[0])
	}
	must(raftstore.Recover(survivor.directory))(t)
	w.check(w.addServer(survivor.name, survivor.directory))
	w.check(w.addServer("s5", t.TempDir()))
	if status := w.await(raftstore.Running, 0); status.Attempt != 1 || len(w.members().Servers) != 2 {
		t.Errorf("the recovered cluster has %+v and %+v", status, w.members())
	}
}

func TestABackupOfARunningPipelineIsWholeAndFences(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 8)
	w.run(3)
	job := w.job().Job
	w.checkpoint(job, 1)
	w.check(w.blobs.Put(t.Context(), job.Pipeline+"/base", []byte("state")))
	w.check(w.blobs.Put(t.Context(), job.Pipeline+"/spool-unread", []byte("messages")))
	// The first blob that it writes finds the pipeline a checkpoint further on, and the old one deleted.
	var backup bytes.Buffer
	overtake := sync.OnceFunc(func() {
		w.checkpoint(job, 2)
		w.check(w.blobs.Delete(t.Context(), job.Pipeline+"/manifest-1"))
	})
	w.check(w.leader().Backup(t.Context(), writerFunc(func(data []byte) (int, error) {
		overtake()
		return backup.Write(data)
	})))
	w.refused(view.ErrConflict, "has pipelines", errorOf(w.leader().Restore(t.Context(), bytes.NewReader(backup.Bytes()))))

	other := newWorld(t, 1, 2, 8)
	cut := bytes.NewReader(backup.Bytes()[:backup.Len()-1])
	other.refused(view.ErrInvalid, "not a whole backup", errorOf(other.leader().Restore(t.Context(), cut)))
	other.refused(view.ErrInvalid, "not a whole backup", errorOf(other.leader().Restore(t.Context(), strings.NewReader("text"))))
	must(other.leader().Restore(t.Context(), &backup))(t)
	status := other.await(raftstore.Running, 1000)
	must(other.blobs.Get(t.Context(), job.Pipeline+"/spool-unread", nil))(t)
	_, err := other.blobs.Get(t.Context(), other.job().From.Manifest, nil)
	if errors.Is(err, fs.ErrNotExist) || other.job().From.Number != 2 || status.Stages[1].Parallelism != 3 ||
		other.checkpoint(job, 3) {
		t.Errorf("it was restored as %+v from %+v (%v), or the old attempt can commit", status, other.job().From, err)
	}
}

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(data []byte) (int, error) { return w(data) }

func TestAnEmptiedServerThatFoundsAClusterIsToldOfItsOldOne(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 2, 0, 0)
	survivor, emptied := w.servers[0], w.servers[1]
	w.kill(emptied)
	node := must(transport.Listen(transport.Config{Address: emptied.node.Address(), Secret: w.secret}))(t)
	store := must(raftstore.OpenMember(raftstore.Config{Name: emptied.name, Directory: t.TempDir(), Node: node}))(t)
	rival := must(Start(Config{Node: node, Store: store, Log: slog.New(slog.DiscardHandler)}))(t)
	w.servers = append(w.servers, &server{Controller: rival})
	w.eventually("it is refused", func() bool { return len(rival.Refused()) > 0 })
	if err := <-rival.Refused(); !strings.Contains(err.Error(), "--join "+survivor.node.Address()) || len(survivor.Refused()) > 0 {
		t.Errorf("got %v, or the survivor is refused too", err)
	}
}

func TestAWorkerThatHasHeardALaterRollIsToldAllAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 4)
	w.run(1)
	worker, foreign := w.workers["w1"], uint64(time.Now().Add(time.Hour).UnixMicro())
	worker.set(func(s *script) { s.heard = foreign })
	w.eventually("it gets a whole roll that it would take", func() bool {
		_, _ = transport.Register.Do(t.Context(), worker.node, w.addresses()[0], worker.self) // A worker keeps trying.
		roll := worker.read().roll
		return roll.Index > foreign && roll.Since == 0 && len(roll.Attempts) == 1
	})
}
