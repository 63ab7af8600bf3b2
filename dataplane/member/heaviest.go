package member

import (
	"cmp"
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

const (
	// weighInterval is the least time over which members are weighed.
	weighInterval = 2 * time.Second
	// longestWait is the most of a member's time that is put down to a wait for a core.
	longestWait = 250 * time.Millisecond
	namedHeavy  = 10
)

// heavyMembers finds the members that take the most time, at a cost that follows how many took any.
type heavyMembers struct {
	since    time.Time
	busy     marks
	heaviest []pipeline.HeavyMember
}

// Heaviest returns the members that took the most time when they were last weighed. The list never changes.
func (b *Book) Heaviest() []pipeline.HeavyMember { return b.heavyMembers.heaviest }

// Weigh compares the members by their time since the last weighing, if that was long enough ago.
func (b *Book) Weigh(now time.Time) {
	s := &b.heavyMembers
	if s.since.IsZero() {
		s.since = now
	}
	elapsed := now.Sub(s.since)
	if elapsed < weighInterval {
		return
	}
	var (
		heaviest []pipeline.HeavyMember
		total    float64
	)
	for _, slot := range s.busy.take() {
		// The peak may be a wait for a core, which the clock cannot tell from work.
		m, account := b.members.at(slot), &b.accounts[slot]
		cores := (account.recent - account.peak).Seconds() / elapsed.Seconds()
		if account.recent, account.peak = 0, 0; m == nil || cores == 0 {
			continue
		}
		total += cores
		place, _ := slices.BinarySearchFunc(heaviest, cores, func(h pipeline.HeavyMember, cores float64) int {
			return cmp.Compare(cores, h.Cores)
		})
		if place < namedHeavy {
			heaviest = slices.Insert(heaviest, place, pipeline.HeavyMember{Number: m.Number, Name: m.Name, Cores: cores})
			heaviest = heaviest[:min(len(heaviest), namedHeavy)]
		}
	}
	for i := range heaviest {
		heaviest[i].Share = heaviest[i].Cores / total
	}
	s.since, s.heaviest = now, heaviest
}
