package display

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

// PerSecond writes a rate, as in 1.2k/s.
func PerSecond(records float64) string { return scaler.FormatCount(records) + "/s" }

// Percent writes a share.
func Percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

// Seconds returns a duration of at most a century.
func Seconds(count float64) time.Duration {
	const century = 100 * 365 * 24 * 3600
	return time.Duration(min(count, century) * float64(time.Second))
}

// Span writes seconds to about three digits, as in 1.04ms, 1m30s or 24h.
func Span(seconds float64) string {
	length, unit := Seconds(seconds), time.Duration(1)
	for length/unit >= 1000 && unit < time.Second {
		unit *= 10
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(length.Round(unit).String())
}

// Bounds spells the least and the most tasks of a stage.
func Bounds(bounds pipeline.Bounds) string {
	if bounds.Min == bounds.Max {
		return strconv.Itoa(bounds.Min)
	}
	return fmt.Sprintf("%d to %d", bounds.Min, bounds.Max)
}
