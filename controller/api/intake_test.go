package api

import (
	"errors"
	"io"
	"testing"
)

// endless gives bytes without touching them.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestBodiesThatAreUnderWayShareOneLimit(t *testing.T) {
	var all intake
	take := func(body io.Reader) error {
		_, err := io.CopyN(io.Discard, body, maxSubmissionBytes*2/3)
		return err
	}
	first, second := all.meter(endless{}), all.meter(endless{})
	if err := take(first); err != nil {
		t.Fatal(err)
	}
	if err := take(second); !errors.Is(err, errCrowded) {
		t.Fatalf("the second got %v", err)
	}
	if err := errors.Join(first.Close(), second.Close(), take(all.meter(endless{}))); err != nil {
		t.Fatalf("a later one got %v", err)
	}
}
