package grouping

import (
	"fmt"
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

const (
	// A group has caught up when no more wait than nearRecords, and the arrivals of nearTime.
	nearRecords, nearTime = 1000, time.Second
	// Each try to merge holds the older group back, so the rest after one doubles from firstRest to longestRest.
	firstRest, longestRest = 500 * time.Millisecond, 30 * time.Second
	// mostChasing is how many groups catch up with one at a time.
	mostChasing = 8
)

// CatchUp follows a group that catches up with an older one. Its zero value is ready.
type CatchUp struct{ rest, rested time.Duration }

// Due takes the group's next observation, and reports whether to try the merge now.
func (c *CatchUp) Due(observation *pipeline.Observation) bool {
	if c.rested += observation.Interval; c.rested < c.rest || observation.Interval <= 0 || len(observation.Stages) == 0 {
		return false
	}
	source, intervals := observation.Stages[0].Source, nearTime.Seconds()/observation.Interval.Seconds()
	if source == nil || float64(source.Backlog) > nearRecords+float64(source.Arrived)*intervals {
		return false
	}
	c.rest, c.rested = min(max(2*c.rest, firstRest), longestRest), 0
	return true
}

// MayMerge reports whether a group's held output could be let go. It cannot while another group that is catching up
// writes to one of those places, so that one is merged first.
func MayMerge(known Known, younger *raftstore.Pipeline) bool {
	for _, member := range known.MembersOf(younger.Definition.Name) {
		if !member.Held {
			continue
		}
		for _, place := range member.Claims {
			for _, share := range known.Claimants(place) {
				if share.Job != member.Group && share.Job != younger.Follows && share.Pipelines > share.Held {
					return false
				}
			}
		}
	}
	return true
}

// CheckTurn says why a new group has to wait before it starts to catch up, if it does. Later pipelines join it
// meanwhile, so that a run of small applies neither takes all slots nor reads the source once for each.
func CheckTurn(known Known, younger *raftstore.Pipeline) error {
	older, _ := known.Pipeline(younger.Follows)
	if !younger.Group || younger.Attempt > 0 || !older.Live() {
		return nil
	}
	chasing := slices.DeleteFunc(followersOf(known, &older), func(job raftstore.Pipeline) bool { return !job.Live() })
	if len(chasing) < mostChasing {
		return nil
	}
	return fmt.Errorf("it starts once one of the %d groups that are catching up with %s is done", len(chasing), younger.Follows)
}
