package admission

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tsalps/tsalps/controller/provision"
	"github.com/tsalps/tsalps/controller/view"
)

// AddTrials adds to a survey what trials hold and lack.
func (q *Queue) AddTrials(survey *provision.Survey) {
	need := &survey.Need.Trials
	for _, t := range q.Present() {
		if t.Seats == nil && t.lacksWorkers {
			need.Slots, need.Members = need.Slots+t.Tasks, need.Members+1
			if t.Together > 0 {
				need.Members += (t.Tasks - 1) / t.Together
			}
		}
		for i := range survey.Members {
			if member := &survey.Members[i]; t.Seats[member.Name].Tasks > 0 && member.State == provision.Ready {
				need.Running, member.InUse, member.Held = true, true, cmp.Or(member.Held, "runs a trial")
			}
		}
	}
}

// Statuses tells of those that run or wait.
func (q *Queue) Statuses() (all []view.TrialStatus) {
	for _, t := range q.Present() {
		status := view.TrialStatus{Pipeline: t.Name, Tasks: t.Tasks, Workers: slices.Sorted(maps.Keys(t.Seats))}
		if t.Seats == nil {
			status.Waiting = cmp.Or(t.shortage, "it has just come")
		}
		all = append(all, status)
	}
	return all
}
