package view

import (
	"strings"
	"testing"

	"github.com/tsalps/tsalps/scaler"
)

func TestNeedlessCheckpointsAreNamed(t *testing.T) {
	if said := NeedlessCheckpoints(&scaler.Recovery{Interval: 1, Affords: 81}); !strings.Contains(said, "one every 40s") {
		t.Errorf("got %q", said)
	}
	if said := NeedlessCheckpoints(&scaler.Recovery{Interval: 30, Affords: 81}); said != "" {
		t.Errorf("got %q", said)
	}
}
