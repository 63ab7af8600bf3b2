package file

import (
	"errors"
	"slices"
	"testing"
)

func TestPartsFromFlinkAreAnEarlierRun(t *testing.T) {
	names := []string{"notes.txt", "part-5f0c2b1e-8a52-4c0e-9d0b-3f6f1c7a9e21-0.jsonl"}
	if _, err := (takeover{existing: Refuse}).number(new(ledger), names); !errors.Is(err, errEarlierRun) {
		t.Errorf("by default got %v", err)
	}
	if gone, err := (takeover{existing: Replace}).number(new(ledger), names); err != nil || !slices.Equal(gone, names[1:]) {
		t.Errorf("overwriting removes %q, %v", gone, err)
	}
	if gone, err := (takeover{existing: Append}).number(new(ledger), names); err != nil || gone != nil {
		t.Errorf("appending removes %q, %v", gone, err)
	}
}
