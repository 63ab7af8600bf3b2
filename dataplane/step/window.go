package step

import (
	"fmt"
	"math"
	"time"

	"github.com/tsalps/tsalps/pipeline/record"
)

// ClosedUntil returns the end of the last tumbling window that a watermark closes.
func ClosedUntil(watermark int64, size time.Duration) int64 {
	if watermark < math.MinInt64+int64(size) {
		return record.NoTime
	}
	return windowStart(watermark, size)
}

func windowStart(instant int64, size time.Duration) int64 {
	offset := instant % int64(size)
	if offset < 0 {
		offset += int64(size)
	}
	return instant - offset
}

// tumble returns the start of each row's window, and the rows that can have none.
func tumble(times []int64, size time.Duration, arena *record.Arena) (record.Column, []record.Failure) {
	starts := record.NewColumn(record.Time, len(times), arena)
	var failures []record.Failure
	// Neighbours mostly share a window, which saves the division.
	var start, end int64
	for row, instant := range times {
		switch {
		case start <= instant && instant < end:
		case instant == record.NoTime:
			failures = append(failures, record.Failure{Row: row, Reason: "it has no event time, so it belongs to no window"})
		case instant < math.MinInt64+int64(size) || instant > math.MaxInt64-int64(size):
			failures = append(failures, record.Failure{Row: row, Reason: "its window reaches outside the years 1678 to 2262"})
		default:
			start = windowStart(instant, size)
			end = start + int64(size)
		}
		starts.Ints[row] = start
	}
	return starts, failures
}

// lateRows lists the rows whose window had closed when they were read, but for those that failed already.
func lateRows(batch *record.Batch, starts []int64, size time.Duration, failed []record.Failure) []record.Failure {
	var late []record.Failure
	for row, watermark := range batch.Watermarks {
		if len(failed) > 0 && failed[0].Row == row {
			failed = failed[1:]
		} else if end := starts[row] + int64(size); end <= watermark {
			reason := fmt.Sprintf("late: its window ended at %s and the watermark stood at %s; raise lateness to wait longer",
				timeText(end), timeText(watermark))
			late = append(late, record.Failure{Row: row, Reason: reason})
		}
	}
	return late
}

func timeText(instant int64) string { return time.Unix(0, instant).UTC().Format(time.RFC3339Nano) }
