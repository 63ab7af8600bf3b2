package broadcast

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline/threads"
)

const (
	// linksLast is how long a measurement is trusted.
	linksLast = time.Minute
	// The quickest of a few probes counts, since anything else that goes on can only slow one.
	probeTries = 3
	// A probe grows until its bytes take several times as long as a wake-up may be late, which is a millisecond.
	leastProbeBytes, mostProbeBytes = 128 << 10, 1 << 20
	leastProbeTime                  = 4 * time.Millisecond
)

// measure times the link to one worker at each distance. One that the sender has no worker at is taken to be like the next.
func (s *Sender) measure(ctx context.Context) (links Links, err error) {
	places := s.config.Places
	if len(places) <= 2 {
		return links, nil // There is only one route.
	}
	for distance := range links {
		found := slices.IndexFunc(places[1:], func(p Place) bool { return places[0].Distance(p) == distance })
		if found < 0 {
			continue
		}
		if links[distance], err = s.probe(ctx, 1+found); err != nil {
			return links, err
		}
	}
	for distance := levels - 1; distance >= 0; distance-- {
		links[distance] = cmp.Or(links[distance], links[distance+1])
	}
	for distance := 1; distance <= levels; distance++ {
		links[distance] = cmp.Or(links[distance], links[distance-1])
	}
	return links, nil
}

func (s *Sender) probe(ctx context.Context, worker int) (Link, error) {
	empty, err := s.roundTrip(ctx, worker, 0, probeTries)
	if err != nil {
		return Link{}, err
	}
	size := leastProbeBytes
	for ; size < mostProbeBytes; size *= 2 {
		took, err := s.roundTrip(ctx, worker, size, 1)
		if err != nil {
			return Link{}, err
		}
		if took-empty >= leastProbeTime {
			break
		}
	}
	full, err := s.roundTrip(ctx, worker, size, probeTries)
	return Link{Delay: empty / 2, ByteTime: float64(max(full-empty, 0)) / float64(size)}, err
}

// roundTrip returns the least time from a probe of so many bytes to its echo.
func (s *Sender) roundTrip(ctx context.Context, worker, size, tries int) (time.Duration, error) {
	frame := append(head{kind: probeFrame}.appendTo(nil), make([]byte, size)...)
	least := time.Duration(math.MaxInt64)
	for range tries {
		began := time.Now()
		s.config.Send(worker, frame)
		if err := awaitSignal(ctx, s.echoes); err != nil {
			return 0, err
		}
		least = min(least, time.Since(began))
	}
	return least, nil
}

func (s *Sender) echoed() { threads.Wake(s.echoes) }
