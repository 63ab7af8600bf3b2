package grouping

import (
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

const (
	// A group has caught up when no more wait than nearRecords, and the arrivals of nearTime.
	nearRecords, nearTime = 1000, time.Second
	// Each try to merge holds the older group back, so the rest after one doubles from firstRest to longestRest.
	firstRest, longestRest = 500 * time.Millisecond, 30 * time.Second
)

// Chase follows a group that catches up with an older one. Its zero value is ready.
type Chase struct{ rest, rested time.Duration }

// Due takes the group's next observation, and reports whether to try the merge now.
func (c *Chase) Due(observation *pipeline.Observation) bool {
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
