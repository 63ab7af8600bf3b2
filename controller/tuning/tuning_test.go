package tuning

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/forecast"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
	"github.com/tsalps/tsalps/scaler/recovery"
)

func TestAGainIsAppliedAndTrialsComeToRest(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start(counting)
		gained := w.awaitGain()
		if tasks := gained.tuning.Ceilings[1]; tasks*taskRate <= 1000 || tasks >= wastefulTasks {
			w.Errorf("the ceiling is %d tasks", tasks)
		}
		if shown := gained.shown; shown.Applied == nil || len(shown.Levels) == 0 || shown.Trials[view.TrialMet] == 0 ||
			shown.LastChange != gained.tuning.Reason || gained.recordings != 1 {
			w.Errorf("after %d recordings it shows %+v", gained.recordings, shown)
		}
		w.await("the turn was given up", func(f facts) bool { return f.shown.State == view.TuningSettled && len(w.turns) == 0 })
	})
}

func TestABrokenGoalUndoesTheChangeAtOnce(t *testing.T) {
	outlook := func(worst float64, last *recovery.Outcome) func(*facts) {
		recovery := &scaler.Recovery{Goal: 20, Worst: worst, Last: last}
		return func(f *facts) { f.picture.Standing.Numbers.Recovery = recovery }
	}
	for name, breach := range map[string]func(*facts){
		"latency":           func(f *facts) { f.latency = 2 },
		"expected recovery": outlook(30, nil),
		"no recovery":       outlook(0, nil),
		"real recovery":     func(f *facts) { outlook(5, &recovery.Outcome{At: time.Now(), Seconds: 25})(f) },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.set(outlook(5, nil))
				w.start(counting)
				w.awaitGain()
				w.set(breach)
				if now := w.after(closeLook); now.tuning.Ceilings != nil || now.shown.Undone != 1 || now.shown.Applied != nil {
					w.Errorf("it is still tuned by %+v: %+v", now.tuning, now.shown)
				}
			})
		})
	}
}

func TestAnUpsetIsNotBlamedUntilTheRecoveryGoalHasPassed(t *testing.T) {
	for name, upset := range map[string]func(*facts){
		"a failure":         func(f *facts) { f.picture.Record.Attempt++ },
		"a sink that waits": func(f *facts) { f.picture.Seen.Troubles = []pipeline.Trouble{{Step: "write"}} },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.start(counting)
				w.awaitGain()
				w.set(func(f *facts) { upset(f); f.latency = 2 })
				w.after(time.Second)
				w.set(func(f *facts) { f.picture.Seen.Troubles = nil })
				if now := w.after(18 * time.Second); now.shown.Undone != 0 {
					w.Fatal("the change was undone within the recovery goal")
				}
				if now := w.after(3 * time.Second); now.shown.Undone != 1 {
					w.Error("the change was kept beyond the recovery goal")
				}
			})
		})
	}
}

func TestWhatIsLearntOutlastsATunerUnlessTheWorkChanges(t *testing.T) {
	for name, edit := range map[string]struct {
		old, new string
		kept     bool
	}{
		"no edit":       {"", "", true},
		"a goal":        {"latency: 1s", "latency: 2s", true},
		"a bound":       {"max: 32", "max: 24", true},
		"a step's name": {"name: count", "name: tally", true},
		"an address":    {"out/", "elsewhere/", true},
		"a key":         {"by: [a]", "by: [b]", false},
		"a setting":     {"steps:", "settings: {batch: 64}\nsteps:", false},
		"a cost":        {"name: count,", "name: count, cost: 1ms,", false},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.start(counting)
				before := w.awaitGain()
				w.start(strings.Replace(counting, edit.old, edit.new, 1))
				after := w.after(0)
				kept := reflect.DeepEqual(after.tuning, before.tuning) && reflect.DeepEqual(after.shown.TuningLog, before.shown.TuningLog)
				if kept != edit.kept || !kept && (after.tuning.Ceilings != nil || !strings.Contains(after.shown.LastChange, "afresh")) {
					w.Errorf("it went from %+v to %+v", before.shown, after.shown)
				}
			})
		})
	}
}

func TestUnreadableKnowledgeIsReplacedOnceTheStoreAnswers(t *testing.T) {
	for _, stored := range []string{"{", `{"version": 2}`} {
		t.Run(stored, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.set(func(f *facts) { f.stored, f.outage = []byte(stored), errors.New("no quorum") })
				w.start(counting)
				if said := w.after(0).shown.LastChange; !strings.Contains(said, "cannot be read") {
					w.Errorf("it says %q", said)
				}
				w.awaitGain()
				w.set(func(f *facts) { f.outage = nil })
				w.after(calmLook)
				if w.start(counting); w.after(0).tuning.Ceilings == nil {
					w.Error("the gain was never stored")
				}
			})
		})
	}
}

func TestAnObstacleEndsATrialAndIsNamed(t *testing.T) {
	for reason, obstacle := range map[string]func(*facts){
		"frozen":       func(f *facts) { f.picture.Freeze = &raftstore.Freeze{} },
		"stopped":      func(f *facts) { f.picture.Record.Phase = raftstore.Stopped },
		"latency goal": func(f *facts) { f.latency = 2 },
	} {
		t.Run(reason, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.start(counting)
				w.awaitTrial()
				w.set(obstacle)
				if now := w.after(closeLook); now.trying != 0 || now.shown.Trials[view.TrialYielded] != 1 {
					w.Errorf("the trial did not yield: %+v", now.shown)
				}
				now := w.after(10 * time.Minute)
				if len(now.rates) != 1 || now.shown.State != view.TuningWaiting || !strings.Contains(now.shown.Reason, reason) {
					w.Errorf("after %d trials it shows %+v", len(now.rates), now.shown)
				}
			})
		})
	}
}

func TestAPauseOfTheInputEndsNoTrialAndStartsNone(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start(counting)
		w.awaitTrial()
		w.set(func(f *facts) { f.load = 0 })
		now := w.after(10 * time.Minute)
		if len(now.rates) != 1 || now.shown.Trials[view.TrialYielded] > 0 || now.shown.Reason != "no input arrives" {
			w.Errorf("after %d trials it shows %+v", len(now.rates), now.shown)
		}
	})
}

func TestItSaysWhyItStartsNoTrial(t *testing.T) {
	for reason, prepare := range map[string]func(*world) string{
		"no spare room":   func(w *world) string { w.room = 1; return counting },
		"other pipelines": func(w *world) string { w.turns <- struct{}{}; return counting },
		"its input ends":  func(*world) string { return strings.Replace(counting, "follow: true, ", "", 1) },
	} {
		t.Run(reason, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.start(prepare(w))
				if now := w.after(time.Minute); now.recordings > 0 || !strings.Contains(now.shown.Reason, reason) {
					w.Errorf("after %d recordings it shows %+v", now.recordings, now.shown)
				}
			})
		})
	}
}

func TestTrialsThatFailBecomeRare(t *testing.T) {
	inWorld(t, func(w *world) {
		w.refusal = errors.New("the disk is full")
		w.start(counting)
		now := w.after(time.Hour)
		if tried := len(now.rates); tried < 5 || tried > 15 || !strings.Contains(now.shown.Reason, "the disk is full") {
			w.Errorf("after %d trials it shows %+v", tried, now.shown)
		}
		w.set(func(f *facts) { f.refusal = nil })
		w.awaitGain()
	})
}

func TestTrialsComeAheadOfAForecastLoad(t *testing.T) {
	inWorld(t, func(w *world) {
		path := slices.Repeat([]forecast.Estimate{{Value: 1000}}, 60)
		path[30*time.Minute/scaler.HistoryStep].Value = 4000
		w.picture.Forecast = &scaler.Forecast{Start: time.Now(), Path: path, Seasons: []time.Duration{time.Hour}}
		w.start(counting)
		if highest := slices.Max(w.after(19 * time.Minute).rates); highest >= 4000 {
			w.Errorf("a trial at %v came long before its time", highest)
		}
		if highest := slices.Max(w.after(10 * time.Minute).rates); highest < 4000 {
			w.Errorf("the load is about to come, and the highest trial was at %v", highest)
		}
	})
}
