package parts

import (
	"errors"
	"slices"
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector/file"
)

func TestPartsFromFlinkAreAnEarlierRun(t *testing.T) {
	names := []string{"notes.txt", "part-5f0c2b1e-8a52-4c0e-9d0b-3f6f1c7a9e21-0.jsonl"}
	if _, err := (Takeover{Existing: file.Refuse}).Admit(new(Numbering), names); !errors.Is(err, errEarlierRun) {
		t.Errorf("by default got %v", err)
	}
	if gone, err := (Takeover{Existing: file.Replace}).Admit(new(Numbering), names); err != nil || !slices.Equal(gone, names[1:]) {
		t.Errorf("overwriting removes %q, %v", gone, err)
	}
	if gone, err := (Takeover{Existing: file.Append}).Admit(new(Numbering), names); err != nil || gone != nil {
		t.Errorf("appending removes %q, %v", gone, err)
	}
}
