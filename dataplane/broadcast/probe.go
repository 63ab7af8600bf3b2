package broadcast

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
)

const (
	// linksLast is how long a measurement is trusted.
	linksLast = time.Minute
	// The quickest of a few probes counts, since anything else that goes on can only slow one.
	probeTries = 3
	probeBytes = 128 << 10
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
	frame := append(head{kind: probeFrame}.appendTo(nil), make([]byte, probeBytes)...)
	small, large := time.Duration(math.MaxInt64), time.Duration(math.MaxInt64)
	for range probeTries {
		for _, try := range []struct {
			frame []byte
			least *time.Duration
		}{{frame[:headBytes], &small}, {frame, &large}} {
			began := time.Now()
			s.config.Send(worker, try.frame)
			if err := awaitSignal(ctx, s.echoes); err != nil {
				return Link{}, err
			}
			*try.least = min(*try.least, time.Since(began))
		}
	}
	return Link{Delay: small / 2, ByteTime: float64(max(large-small, 0)) / probeBytes}, nil
}

func (s *Sender) echoed() { connector.Wake(s.echoes) }
