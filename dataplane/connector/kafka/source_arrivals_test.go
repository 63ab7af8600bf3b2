package kafka

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

// readings returns what is told in each tenth of a second, of so many arrivals in each millisecond.
func readings(seconds int, arrivals func(millisecond int) int64) (told []float64) {
	var (
		r             rhythm
		total, before float64
	)
	for millisecond := 1; millisecond <= 1000*seconds; millisecond++ {
		now, arrived := time.UnixMilli(int64(millisecond)), arrivals(millisecond)
		if r.add(arrived, now); millisecond%100 == 0 {
			shown := total + float64(arrived) - r.untold(now)
			told, before = append(told, shown-before), shown
		}
		total += float64(arrived)
	}
	return told
}

func TestRegularBurstsAreToldAsASteadyRate(t *testing.T) {
	for _, period := range []int{230, 500, 1000, 2000} {
		// Each burst is up to 5% late, and comes in three pieces.
		random, pieces := rand.New(rand.NewPCG(1, 1)), map[int]int64{}
		for due := period; due <= 20_000; due += period {
			at := due + random.IntN(period/20)
			pieces[at], pieces[at+1], pieces[at+3] = int64(period), int64(period), int64(period)
		}
		for _, told := range readings(20, func(millisecond int) int64 { return pieces[millisecond] })[5*period/100:] {
			if math.Abs(told-300) > 30 {
				t.Fatalf("bursts %d ms apart gave a reading of %.0f, and not of about 300", period, told)
			}
		}
	}
}

func TestAJumpInASmoothStreamIsToldAtOnce(t *testing.T) {
	rates := []int64{0, 0, 0, 2, 20, 0}
	for i, told := range readings(len(rates), func(millisecond int) int64 { return rates[(millisecond-1)/1000] }) {
		if want := float64(100 * rates[i/10]); math.Abs(told-want) > max(want/10, 100) {
			t.Fatalf("reading %d is %.0f, and not about %.0f", i, told, want)
		}
	}
}
