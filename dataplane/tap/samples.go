package tap

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

const (
	// Read looks every pause for patience, while there is nothing new.
	pause, patience = 100 * time.Millisecond, time.Second
	// The latest two seconds' worth of a step's sample is kept, for those who ask in turn.
	recentRows, recentBytes = 2 * rowsPerSecond, 2 * bytesPerSecond

	cursorFormat = "%x-%d-%d-%d"
)

// Site is a place in Spec.Steps or, with the number of a group's member, among that one's steps.
type Site struct {
	Member uint64
	Step   int
}

// Samples holds what the lead has gathered of each step that somebody looks at. Its zero value is ready.
type Samples struct {
	lock   sync.Mutex
	ofStep map[Site]*gathering
}

// gathering is the latest rows from the taps of one step.
type gathering struct {
	rows  []json.RawMessage
	bytes int
	end   cursor
	lease *time.Timer
}

// cursor is a place in a gathering: the counts up to there.
type cursor struct {
	gathering              uint64
	rows, passed, tooLarge int64
}

// Read returns the rows that a site's taps have taken since the sample whose Next is after. For any other
// after it returns all that are at hand. It waits a second for some. drain empties those taps, and no two calls of it overlap.
func (s *Samples) Read(ctx context.Context, site Site, after string, drain func() ([]Catch, error)) (pipeline.Sample, error) {
	for began := time.Now(); ; {
		sample, err := s.gather(site, after, drain)
		if err != nil || len(sample.Records) > 0 || time.Since(began) > patience || sleep.For(ctx, pause) != nil {
			return sample, err
		}
	}
}

func (s *Samples) gather(site Site, after string, drain func() ([]Catch, error)) (pipeline.Sample, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	catches, err := drain()
	if err != nil {
		return pipeline.Sample{}, err
	}
	gathered := s.renew(site)
	for _, caught := range catches {
		gathered.add(caught)
	}
	return gathered.since(after), nil
}

// renew returns a step's gathering, which lasts as long as its taps. The caller holds the lock.
func (s *Samples) renew(step Site) *gathering {
	if g := s.ofStep[step]; g != nil {
		g.lease.Reset(lease)
		return g
	}
	if s.ofStep == nil {
		s.ofStep = map[Site]*gathering{}
	}
	g := &gathering{end: cursor{gathering: rand.Uint64()}}
	s.ofStep[step], g.lease = g, time.AfterFunc(lease, func() {
		s.lock.Lock()
		defer s.lock.Unlock()
		if s.ofStep[step] == g {
			delete(s.ofStep, step)
		}
	})
	return g
}

func (g *gathering) add(caught Catch) {
	g.end.passed, g.end.tooLarge = g.end.passed+caught.Passed, g.end.tooLarge+caught.TooLarge
	for _, row := range caught.Rows {
		g.rows, g.bytes = append(g.rows, row), g.bytes+len(row)
		g.end.rows++
	}
	for len(g.rows) > recentRows || g.bytes > recentBytes {
		g.rows, g.bytes = g.rows[1:], g.bytes-len(g.rows[0])
	}
}

func (g *gathering) since(after string) pipeline.Sample {
	var from cursor
	_, err := fmt.Sscanf(after, cursorFormat, &from.gathering, &from.rows, &from.passed, &from.tooLarge)
	if err != nil || from.gathering != g.end.gathering || from.rows < 0 || from.rows > g.end.rows {
		from = cursor{}
	}
	fresh := int(min(g.end.rows-from.rows, int64(len(g.rows))))
	return pipeline.Sample{
		Records: append([]json.RawMessage{}, g.rows[len(g.rows)-fresh:]...),
		Passed:  g.end.passed - from.passed, TooLarge: g.end.tooLarge - from.tooLarge,
		Next: fmt.Sprintf(cursorFormat, g.end.gathering, g.end.rows, g.end.passed, g.end.tooLarge),
	}
}

// Fields describes those of a step, of which its rows have the ones that are carried.
func Fields(fields record.Schema, carried []bool) []pipeline.SampledField {
	sampled := make([]pipeline.SampledField, len(fields))
	for i, field := range fields {
		sampled[i] = pipeline.SampledField{Name: field.Name, Type: field.Type.String(), Dropped: !carried[i]}
	}
	return sampled
}
