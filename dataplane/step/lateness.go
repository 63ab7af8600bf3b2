package step

import (
	"fmt"
	"math"
	"time"

	"github.com/tsalps/tsalps/pipeline/calendar"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

const (
	timelessReason = "it has no event time, which this step goes by"
	futureReason   = "its event time is over an hour ahead of this machine's clock and of the records before it; " +
		"check the clock and the zone of whatever made it"
)

// inRange reports whether the windows of some size around an instant, and their neighbours, can be told in nanoseconds.
func inRange(instant int64, size time.Duration) bool {
	margin := int64(2*size + 2*calendar.Day)
	return math.MinInt64+margin <= instant && instant <= math.MaxInt64-margin
}

// judge finds the records that have no place in time, or that came too late for it. closes returns the watermark
// from which a time is late, and subject says what happens then. Without them, any time before the watermark is.
func judge(input *record.Batch, size time.Duration, subject string, closes func(instant int64) int64) (sorted verdict) {
	for row, instant := range input.Times {
		switch {
		case inRange(instant, size):
		case instant == record.NoTime:
			sorted.failed = append(sorted.failed, record.Failure{Row: row, Reason: timelessReason})
		default:
			sorted.failed = append(sorted.failed, record.Failure{Row: row, Reason: "its window reaches outside the years 1678 to 2262"})
		}
	}
	for row, watermark := range input.Watermarks {
		instant := input.Times[row]
		if instant >= watermark || !inRange(instant, size) {
			continue
		}
		if closes != nil {
			instant = closes(instant)
		}
		if watermark == record.Future {
			sorted.failed = append(sorted.failed, record.Failure{Row: row, Reason: futureReason})
		} else if instant <= watermark {
			reason := fmt.Sprintf("late: %s at %s and the watermark stood at %s; raise lateness to wait longer",
				subject, timeText(instant), timeText(watermark))
			sorted.late = append(sorted.late, record.Failure{Row: row, Reason: reason})
		}
	}
	return sorted
}

// judgeStrictly is judge for a step that cannot take any record from before the watermark.
func judgeStrictly(input *record.Batch, size time.Duration) verdict {
	return judge(input, size, "it happened", nil)
}

// judgeLeniently is judge for a step that takes a late record at the watermark that it met.
func judgeLeniently(input *record.Batch, size time.Duration) verdict {
	return judge(input, size, "", func(int64) int64 { return statemgr.End })
}

func timeText(instant int64) string { return time.Unix(0, instant).UTC().Format(time.RFC3339Nano) }

// Shift returns an instant moved by some time, as far as there is room. A frontier at the end stays there.
func Shift(instant int64, by time.Duration) int64 {
	switch shifted := instant + int64(by); {
	case instant == statemgr.End, by > 0 && shifted < instant:
		return statemgr.End
	case by < 0 && shifted > instant:
		return record.NoTime
	default:
		return shifted
	}
}

// notLate returns the event times of a batch, with those that are late moved up to the watermark that they met.
func notLate(input *record.Batch, arena *record.Arena) []int64 {
	if input.Watermarks == nil {
		return input.Times
	}
	times := arena.Ints(input.Rows)
	for row, instant := range input.Times {
		if times[row] = instant; instant != record.NoTime {
			times[row] = max(instant, input.Watermarks[row])
		}
	}
	return times
}
