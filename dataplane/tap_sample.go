package dataplane

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/transport"
)

const (
	// Sample looks every samplePause for samplePatience, while there is nothing new.
	samplePause, samplePatience = 100 * time.Millisecond, time.Second
	// The lead keeps the latest two seconds' worth of a step's sample, for those who ask in turn.
	recentRows, recentBytes = 2 * tappedRows, 2 * tappedBytes

	cursorFormat = "%x-%d-%d-%d"
)

// samples holds what the lead has gathered of each step that somebody looks at.
type samples struct {
	lock   sync.Mutex
	ofStep map[tapSite]*gathering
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

// Sample returns the records that a step's taps have taken since the Sample whose Next is after. For any
// other after it returns all that are at hand. It waits a second for some, and keeps the taps open for a few more.
func (j *Job) Sample(ctx context.Context, step, after string) (pipeline.Sample, error) {
	place := slices.IndexFunc(j.spec.Steps, func(s *pipeline.Step) bool { return s.Name == step })
	if place < 0 {
		return pipeline.Sample{}, fmt.Errorf("there is no step %q", step)
	}
	sample, err := j.sample(ctx, tapSite{Step: place}, after)
	sample.Fields = sampledFields(j.needs.Carried(j.spec.Steps[place]))
	return sample, err
}

func (j *Job) sample(ctx context.Context, site tapSite, after string) (pipeline.Sample, error) {
	for began := time.Now(); ; {
		sample, err := j.gather(ctx, site, after)
		if err != nil || len(sample.Records) > 0 || time.Since(began) > samplePatience || sleep.For(ctx, samplePause) != nil {
			return sample, err
		}
	}
}

func (j *Job) gather(ctx context.Context, site tapSite, after string) (pipeline.Sample, error) {
	j.samples.lock.Lock()
	defer j.samples.lock.Unlock()
	workers := j.workersOf(site)
	catches, err := tapOrder().toAll(ctx, j.part, workers, tapping{site, len(workers)})
	if err != nil {
		return pipeline.Sample{}, err
	}
	gathered := j.samples.renew(site)
	for _, caught := range catches {
		gathered.add(caught)
	}
	return gathered.since(after), nil
}

// renew returns a step's gathering, which lasts as long as its taps. The caller holds the lock.
func (s *samples) renew(step tapSite) *gathering {
	if g := s.ofStep[step]; g != nil {
		g.lease.Reset(tapLease)
		return g
	}
	if s.ofStep == nil {
		s.ofStep = map[tapSite]*gathering{}
	}
	g := &gathering{end: cursor{gathering: rand.Uint64()}}
	s.ofStep[step], g.lease = g, time.AfterFunc(tapLease, func() {
		s.lock.Lock()
		defer s.lock.Unlock()
		if s.ofStep[step] == g {
			delete(s.ofStep, step)
		}
	})
	return g
}

func (g *gathering) add(caught catch) {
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

func sampledFields(fields record.Schema, carried []bool) []pipeline.SampledField {
	sampled := make([]pipeline.SampledField, len(fields))
	for i, field := range fields {
		sampled[i] = pipeline.SampledField{Name: field.Name, Type: field.Type.String(), Dropped: !carried[i]}
	}
	return sampled
}

// workersOf returns those that have a task that may run a step.
func (j *Job) workersOf(site tapSite) map[string]transport.Worker {
	j.observing.Lock()
	defer j.observing.Unlock()
	if site.Member != 0 {
		return j.roster.Workers
	}
	workers, stage := map[string]transport.Worker{}, j.stageOf[j.spec.Steps[site.Step].Stage]
	if stage.cast != nil {
		stage = stage.cast.inlet // Its rows are made where the answers meet.
	}
	for _, seat := range j.roster.Stages[stage.index].Seats {
		workers[seat.Worker] = j.roster.Workers[seat.Worker]
	}
	return workers
}
