package admission

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/cluster/health"
	"github.com/tsalps/tsalps/controller/provision"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/transport"
)

func vacant(name string, tasks int, busy float64) Worker {
	worker := transport.Worker{Name: name, Slots: 8, Cores: 6}
	return Worker{Worker: worker, State: health.State{Heard: true}, Tasks: tasks, Busy: busy}
}

func TestATrialGetsOnlySpareSlotsAndCores(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*Worker)
		room   int
	}{
		"an empty worker":      {func(*Worker) {}, 8},
		"an idle pipeline":     {func(w *Worker) { w.Idle = 2 }, 5},
		"busy cores":           {func(w *Worker) { w.Tasks, w.Busy = 3, 2.5 }, 2},
		"a busy neighbour":     {func(w *Worker) { w.Busy = 3 }, 2},
		"taken slots":          {func(w *Worker) { w.Tasks = 7 }, 1},
		"another trial":        {func(w *Worker) { w.trialTasks = 4 }, 2},
		"a drain":              {func(w *Worker) { w.Draining = true }, 0},
		"a neighbour's strain": {func(w *Worker) { w.Strained = "p" }, 0},
	} {
		w := vacant("w", 0, 0)
		if test.change(&w); w.room() != test.room {
			t.Errorf("with %s there is room for %d, not %d", name, w.room(), test.room)
		}
	}
}

func TestTheQueueSeatsWaitsAndDismisses(t *testing.T) {
	q, now := new(Queue), time.Now()
	enter := func(tasks, together int) context.Context {
		life, dismiss := context.WithCancelCause(t.Context())
		if err := q.Enter(&Trial{Tasks: tasks, Together: together, Dismiss: dismiss}); err != nil {
			t.Fatal(err)
		}
		return life
	}
	older, younger, queued, hopeless := enter(3, 0), enter(2, 0), enter(4, 0), enter(6, 2)
	q.Judge(Workers{vacant("w", 1, 0.1)}, now, time.Minute)
	survey := provision.Survey{Members: []provision.Member{{Name: "w"}}}
	need := provision.Trials{Running: true, Slots: 10, Members: 4}
	if q.AddTrials(&survey); survey.Need.Trials != need || survey.Members[0].Held == "" {
		t.Errorf("the survey is %+v", survey)
	}
	q.Judge(Workers{vacant("w", 2, 1.5)}, now.Add(time.Hour), time.Minute)
	got := fmt.Sprint(older.Err(), errors.Is(context.Cause(younger), trial.ErrYielded), queued.Err(),
		errors.Is(context.Cause(hopeless), view.ErrConflict))
	if want := "<nil> true <nil> true"; got != want {
		t.Errorf("want %s, got %s", want, got)
	}
}
