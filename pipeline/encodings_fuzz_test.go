package pipeline

import (
	"slices"
	"testing"
	"time"

	"github.com/tsalps/tsalps/pipeline/calendar"
)

// FuzzDefinitions holds that definitions which are accepted are the same when they have been sent on.
func FuzzDefinitions(f *testing.F) {
	f.Add([]byte(`{"version": 1, "shared": [{"text": "t", "variables": {"A": "b"}}], "uses": [0, 0], "names": ["a", "b"],
		"values": ["", "1"]}`))
	f.Add([]byte(`[{"name": "a", "file": "a.yaml", "text": "t", "directory": "/", "code": {}}]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second Definitions
		if first.GobDecode(data) != nil {
			return
		}
		sent, err := first.GobEncode()
		if err == nil {
			err = second.GobDecode(sent)
		}
		if err != nil || !slices.EqualFunc(first, second, Definition.Equal) {
			t.Errorf("%+v became %+v: %v", first, second, err)
		}
	})
}

func FuzzLatencies(f *testing.F) {
	f.Add([]byte("\x07\x00\x01\x00\x00\x00\x00\x00\xff\xff\xff\xff\xff\xff\xff\xff\x01"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second Latencies
		_ = first.UnmarshalBinary(data) // It takes anything.
		sent, _ := first.MarshalBinary()
		if _ = second.UnmarshalBinary(sent); first != second || first.Quantile(0.5) < 0 {
			t.Errorf("%q became %q, with a median of %v", data, sent, first.Quantile(0.5))
		}
	})
}

// FuzzDurations holds that a length of time is in range, and is Go's where Go can read it.
func FuzzDurations(f *testing.F) {
	for _, seed := range []string{"1.5s", "1d12h", "0.5d", "d", "-1s", "106751d", "1d-1h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := calendar.ParseDuration(text)
		if usual, err := time.ParseDuration(text); ok && (got < 0 || got > calendar.MaxDuration || err == nil && got != usual) {
			t.Errorf("%q is %v", text, got)
		}
		if period, err := ParsePeriod(text); err == nil && period <= 0 {
			t.Errorf("%q is a period of %v", text, period)
		}
	})
}
