package step

import (
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// A lull is a gap of over this fraction of a step's Patience, in a source that had so many records since the last such gap.
const lullFraction, busyRecords = 4, 100

// Pulse follows the activity of the sources of a step that Listens. The lead keeps it, and saves it with the step's frontier.
type Pulse struct {
	// Recent is in order, and reaches back as far as a key's deadline can depend on.
	Recent Activity `json:"recent,omitempty"`
	// Down is the outage that has been told and whose end has not, and Told the end of the last of which both have.
	Down *Pause `json:"down,omitempty"`
	Told *int64 `json:"told,omitempty"`

	// heardAt is when a record last came, by this machine's clock, or when the attempt began.
	heardAt time.Time
}

// Pause is a gap in a source's activity. Start is record.NoTime if it has had none.
type Pause struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"`
}

// Heard is what a Pulse tells one turn.
type Heard struct {
	// Until is the time before which the sources' activity is settled, if that is Known. Timers go no further.
	Until int64
	Known bool
	// First is the earliest activity that is remembered, once it has Begun.
	First int64
	// Pauses are the outages and lulls that have ended, in order.
	Pauses []Pause
	// News is for the step to write once, so only one of its tasks is given any. In a group, Member is the first key of those rows.
	News   []News
	Member int64
}

// Begun reports whether the sources have had a record before Until.
func (h Heard) Begun() bool { return h.Known && h.Until != record.NoTime }

// News says that a source is down as of End, or Back.
type News struct {
	Pause
	Back bool
}

// Hear adds what the tasks of a source have noted.
func (p *Pulse) Hear(schedule *Schedule, noted Activity, now time.Time) {
	if len(noted) == 0 {
		return
	}
	gap := schedule.Patience / lullFraction
	if gap == 0 {
		// Only the end of the last stretch matters.
		gap = time.Duration(Never)
	}
	// A draft of a checkpoint may still hold the old list.
	all := slices.Concat(p.Recent, noted)
	p.Recent, p.heardAt = all.joined(gap), now
}

// Tell returns what a turn from one frontier to another has to know. The activity before to must have been heard.
func (p *Pulse) Tell(schedule *Schedule, from, to int64, now time.Time) Heard {
	ended := to == statemgr.End
	if ended && len(p.Recent) > 0 {
		to = p.Recent[len(p.Recent)-1].Last + 1
		if schedule.Patience == 0 {
			return Heard{Until: max(from, to), Known: true}
		}
	}
	if schedule.Patience == 0 || to == statemgr.End {
		return Heard{}
	}
	heard, settled := Heard{Until: record.NoTime, Known: true}, 0
	for ; settled < len(p.Recent) && p.Recent[settled].First <= to; settled++ {
		if heard.First, heard.Until = p.Recent[0].First, min(to, p.Recent[settled].Last+1); settled > 0 {
			p.tellPause(&heard, p.Recent[settled-1], p.Recent[settled].First, schedule.Patience)
		}
	}
	if ended || p.heardAt.IsZero() {
		p.heardAt = now
	}
	p.tellPresent(&heard, to, schedule.Patience, now)

	needed := Shift(Shift(heard.Until, -schedule.Patience), -schedule.Patience-1)
	for ; settled > 1 && p.Recent[1].First < needed; settled-- {
		p.Recent = p.Recent[1:]
	}
	return heard
}

// tellPause takes the gap after a stretch.
func (p *Pulse) tellPause(heard *Heard, before Stretch, end int64, patience time.Duration) {
	pause, deadline := Pause{before.Last, end}, Shift(before.Last, patience)
	if end > deadline || before.Records >= busyRecords {
		heard.Pauses = append(heard.Pauses, pause)
	}
	if end > deadline && (p.Told == nil || *p.Told < end) {
		if p.Down == nil {
			heard.News = append(heard.News, News{Pause: Pause{pause.Start, deadline}})
		}
		heard.News, p.Down, p.Told = append(heard.News, News{pause, true}), nil, &end
	}
}

// tellPresent finds an outage that has not ended. Event time stands still in one, so this machine's clock counts as well.
func (p *Pulse) tellPresent(heard *Heard, frontier int64, patience time.Duration, now time.Time) {
	if p.Down != nil && heard.Until > p.Down.Start+1 {
		// The source has caught up with what it owed, so its times show no gap.
		heard.News, p.Down = append(heard.News, News{Pause{p.Down.Start, heard.Until - 1}, true}), nil
	}
	outage := Pause{record.NoTime, now.UnixNano()}
	for i, stretch := range slices.Backward(p.Recent) {
		// A lone record beyond the frontier may have a wrong time.
		if i == 0 || stretch.Records > 1 || stretch.First <= frontier {
			outage = Pause{stretch.Last, Shift(stretch.Last, patience)}
			break
		}
	}
	if p.Down == nil && (len(p.Recent) > 0 && frontier > outage.End || now.Sub(p.heardAt) > patience) {
		heard.News, p.Down = append(heard.News, News{Pause: outage}), &outage
	}
}
