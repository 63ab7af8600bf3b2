package campaign

import (
	"errors"
	"io"
	"math/rand/v2"
	"testing"
)

func TestOnlyALeakIsNotFlat(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, c := range map[string]struct {
		goroutines func(change int) int
		want       error
	}{
		"tasks come and go":         {func(int) int { return 40 + 60*random.IntN(3) }, nil},
		"it warms up":               {func(change int) int { return min(40+change, 300) }, nil},
		"a tenth of changes leak 1": {func(change int) int { return 40 + 60*random.IntN(3) + change/10 }, errGrowth},
	} {
		var taken samples
		for change := range 1200 {
			taken = append(taken, sample{process: "w1", goroutines: float64(c.goroutines(change))})
		}
		if err := taken.judge(io.Discard); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}
