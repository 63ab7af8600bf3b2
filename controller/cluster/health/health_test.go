package health

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestSilenceIsBorneLongerWhenMostAreSilent(t *testing.T) {
	for _, c := range []struct {
		workers, silent int
		heard           bool
		want            int
	}{
		{1, 1, true, lostAfter}, {4, 2, true, lostAfter}, {4, 3, true, massMisses}, {4, 1, false, graceMisses},
	} {
		all := slices.Repeat([]State{{Heard: c.heard}}, c.workers)
		rounds := 0
		for ; !all[0].Lost; rounds++ {
			most := MostAreSilent(all)
			for i := range c.silent {
				all[i] = all[i].Missed(most)
			}
		}
		if rounds != c.want {
			t.Errorf("%+v: lost after %d misses", c, rounds)
		}
	}
}

func TestDelayFollowsTheLinkAndNotTheNoise(t *testing.T) {
	var l Link
	random := rand.New(rand.NewPCG(1, 2))
	const ms = time.Millisecond
	for _, c := range []struct{ roundTrip, want time.Duration }{{ms / 5, 0}, {8 * ms, 4 * ms}, {11 * ms, 4 * ms}, {2 * ms, ms}} {
		for ping := range 4 * linkWindow {
			l.Observe(c.roundTrip + time.Duration(ping%5*random.IntN(50))*ms)
		}
		if l.delay != c.want {
			t.Errorf("round trips of %v gave %v, want %v", c.roundTrip, l.delay, c.want)
		}
	}
}
