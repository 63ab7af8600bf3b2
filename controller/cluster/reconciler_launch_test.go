package cluster

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// saving has the workers report work for one task of count, and checkpoints after which so many records were read.
func (w *world) saving(replay int64) {
	for _, worker := range w.workers {
		worker.set(func(s *script) {
			s.arrivals, s.checkpoints = 50, &pipeline.CheckpointObservation{Count: 1, Replay: replay}
		})
	}
}

func headed(definition pipeline.Definition, line string) pipeline.Definition {
	definition.Text = line + definition.Text
	return definition
}

func TestAFailureIsCaughtUpWithMoreTasksAndOutlastsTheLeader(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 2, 8)
	w.saving(4000)
	must(w.apply(submit(counting("p", "count", "a"))))(w)
	var before view.Status
	w.eventually("it expects a recovery", func() bool {
		before = w.status()
		return before.Recovery != nil && before.Recovery.Checkpoints.Count > 2
	})
	w.check(w.workers[before.Lead].node.Close())
	decided := func(words string) bool {
		return slices.ContainsFunc(w.record().Decisions, func(d raftstore.Decision) bool { return strings.Contains(d.Reason, words) })
	}
	w.eventually("it has caught up with more tasks, and stored how that went", func() bool {
		return decided("are for catching up") && decided("after the failure") && len(w.record().Memory) > 0
	})
	w.changeLeader()
	w.eventually("the next leader knows of it, and that no worker is left to lose", func() bool {
		r := w.status().Recovery
		return r != nil && r.Last != nil && r.Alone && strings.Contains(r.Unmet, "another worker")
	})
}

func TestSettingsReachTheLeadFromTheFileAndFromChiron(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 2, 8)
	w.saving(0)
	has := func(want pipeline.Settings) func() bool {
		return func() bool {
			lead := w.workers[w.record().Lead]
			return lead != nil && lead.read().job.Plan.Settings == want
		}
	}
	must(w.apply(submit(headed(counting("p", "count", "a"), "settings: {checkpoint: 7s, batch: 64}"))))(w)
	w.eventually("the first plan has the file's", has(pipeline.Settings{Checkpoint: 7 * time.Second, Batch: 64}))
	must(w.apply(submit(headed(counting("p", "count", "a"), "settings: {batch: 32}\ngoals: {recovery: 800ms}"))))(w)
	w.eventually("a tight goal shortens the interval", func() bool {
		settings := w.record().Plan.Settings
		return settings.Batch == 32 && settings.Checkpoint > 0 && settings.Checkpoint < time.Second && has(settings)()
	})
}
