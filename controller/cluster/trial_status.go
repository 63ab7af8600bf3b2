package cluster

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tsalps/tsalps/controller/provision"
	"github.com/tsalps/tsalps/controller/view"
)

// trialRoom returns how many tasks a trial could have now, or once the provisioner has added all that it may.
func (l *leader) trialRoom() int { return l.vacancies().room() + l.keeper.Report().Reserve }

// addTrials adds to a survey what trials hold and lack.
func (r *referee) addTrials(survey *provision.Survey) {
	need := &survey.Need.Trials
	for _, e := range r.present() {
		if e.seats == nil && e.lacksWorkers {
			need.Slots, need.Members = need.Slots+e.tasks, need.Members+1
			if e.together > 0 {
				need.Members += (e.tasks - 1) / e.together
			}
		}
		for i := range survey.Members {
			if member := &survey.Members[i]; e.seats[member.Name].tasks > 0 && member.State == provision.Ready {
				need.Running, member.InUse, member.Held = true, true, cmp.Or(member.Held, "runs a trial")
			}
		}
	}
}

// trials tells of those that run or wait.
func (r *referee) trials() (all []view.TrialStatus) {
	for _, e := range r.present() {
		status := view.TrialStatus{Pipeline: e.name, Tasks: e.tasks, Workers: slices.Sorted(maps.Keys(e.seats))}
		if e.seats == nil {
			status.Waiting = cmp.Or(e.shortage, "it has just come")
		}
		all = append(all, status)
	}
	return all
}
