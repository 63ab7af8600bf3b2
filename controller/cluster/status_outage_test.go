package cluster

import (
	"strings"
	"testing"
	"time"
)

func TestStatusExpectsAnOutageWhileItCouldRecover(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 8)
	if alone := w.run(2); alone.ExpectedOutage != 0 {
		t.Errorf("with one worker it expects %v s", alone.ExpectedOutage)
	}
	w.addWorker("w2", 2)
	w.eventually("it expects an outage, though it would have to shrink", func() bool { return w.status().ExpectedOutage > 0 })
	must(named(w, (*Controller).Stop, "p"))(t)
	if stopped := w.status(); stopped.ExpectedOutage != 0 {
		t.Errorf("stopped, it expects %v s", stopped.ExpectedOutage)
	}
}

func TestASlowPredictionIsNeitherAwaitedNorRepeated(t *testing.T) {
	t.Parallel()
	o, answers := prediction[time.Duration]{last: time.Second}, make(chan time.Duration)
	if got := o.refresh(func() time.Duration { return <-answers }); got != time.Second {
		t.Errorf("meanwhile it gave %v", got)
	}
	made := o.begin(func() time.Duration { return time.Hour })
	answers <- time.Minute
	if <-made; o.refresh(func() time.Duration { return time.Hour }) != time.Minute {
		t.Error("the prediction was not kept")
	}
}

func TestAnUnknownNameInTheCostFileIsAWarning(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 8)
	store := w.leader().store
	settings := store.Settings()
	settings.Costs = "steps: {count: 1us}\nworkers: {w2: {speed: 2}}"
	w.check(store.Configure(t.Context(), settings))
	w.run(1)
	const want = `unknown worker "w2"`
	explained := false
	for _, decision := range w.record().Decisions {
		explained = explained || strings.Contains(decision.Reason, want)
	}
	if got := w.members().Warning; !strings.Contains(got, want) || !explained {
		t.Errorf("got %q and %+v", got, w.record().Decisions)
	}
	if w.addWorker("w2", 8); w.members().Warning != "" {
		t.Error("the warning outlasts its cause")
	}
}
