package plural_test

import (
	"testing"

	"github.com/tsalps/tsalps/pipeline/plural"
)

func TestACountIsOneWordOfDigits(t *testing.T) {
	for count, want := range map[int64]string{0: "0 rows", 1: "1 row", 2: "2 rows", 1_000_001: "1000001 rows"} {
		if got := plural.Count(count, "row"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
