package rest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tsalps/tsalps/pipeline/sleep"
)

const (
	// settleTime is the pause between two readings that have to agree, and maxReadings how many are tried.
	settleTime  = 20 * time.Millisecond
	maxReadings = 5
	// maxAge is that of the oldest counters that still say something about the present. Flink's default keeps them for 10 s.
	maxAge = 15 * time.Second
)

// Meter measures the work of a job.
//
// Flink answers from a copy of the metrics. A request makes it refresh that copy, in the background and at most every
// metrics.fetcher.update-interval, 10 s by default. So ask a few times a second: until there is news, that costs one request.
// A Meter is for one goroutine.
type Meter struct {
	client *Client
	// last is the reading at which the next interval starts, and job the id of its job.
	job  string
	last []vertexReading
}

// NewMeter returns a meter that has read nothing.
func NewMeter(client *Client) *Meter { return &Meter{client: client} }

// Measure returns what the job did since the last measurement. Where Flink's answers do not tell, the error is an
// *UnknownError. The next measurement covers the gap, unless the counters were reset.
func (m *Meter) Measure(ctx context.Context, job Job) (Work, error) {
	if job.State != Running || len(job.Vertices) == 0 {
		return Work{}, unknown(NotRunning, "the job is %s", oneLine(strings.ToLower(string(job.State))))
	}
	if job.ID != m.job {
		m.job, m.last = job.ID, nil
	}
	if err := m.probe(ctx, job); err != nil {
		return Work{}, err
	}
	reading, err := m.settledReading(ctx, job)
	if err != nil {
		return Work{}, err
	}
	if !slices.ContainsFunc(reading, vertexReading.timed) {
		return Work{}, unknown(NotANumber, "all of the job is chained to a legacy SourceFunction, which Flink does not time; "+
			"start a new chain after the source")
	}
	if m.last == nil {
		m.last = reading
		return Work{}, unknown(First, "Flink has given its metrics only once so far")
	}
	work, err := between(job, m.last, reading)
	if why, ok := errors.AsType[*UnknownError](err); !ok || why.Reason != Stale {
		m.last = reading
	}
	return work, err
}

// probe returns an error unless the last vertex, which is the last to finish, has news.
func (m *Meter) probe(ctx context.Context, job Job) error {
	end := len(job.Vertices) - 1
	if len(m.last) != len(job.Vertices) || m.last[end].untimed() {
		return nil
	}
	reading, err := m.client.readTasks(ctx, job.ID, job.Vertices[end])
	unchanged := func(a, b counters) bool { return a.elapsed() == b.elapsed() && a.started == b.started }
	if err == nil && job.Vertices[end].State != Finished && slices.EqualFunc(m.last[end].subtasks, reading.subtasks, unchanged) {
		return notRefreshed(reading)
	}
	return err
}

func notRefreshed(reading vertexReading) error {
	return unknown(Stale, "Flink has not refreshed its metrics for %s", time.Since(reading.at).Round(time.Second))
}

// settledReading reads the job until it gets the same twice, since a refresh may land between two requests.
func (m *Meter) settledReading(ctx context.Context, job Job) ([]vertexReading, error) {
	sources := make([]sourceMetrics, len(job.Vertices))
	var previous []vertexReading
	for range maxReadings {
		reading, err := m.read(ctx, job, sources)
		if err != nil {
			return nil, err
		}
		if slices.EqualFunc(previous, reading, vertexReading.equal) {
			oldest := slices.MinFunc(reading, func(a, b vertexReading) int { return a.at.Compare(b.at) })
			if time.Since(oldest.at) > maxAge {
				return nil, notRefreshed(oldest)
			}
			return reading, nil
		}
		previous = reading
		if err := sleep.For(ctx, settleTime); err != nil {
			return nil, err
		}
	}
	return nil, unknown(Partial, "Flink's metrics changed each time while they were read; raise metrics.fetcher.update-interval")
}

// read gets every vertex once. It fills in the sources that have not been listed.
func (m *Meter) read(ctx context.Context, job Job, sources []sourceMetrics) ([]vertexReading, error) {
	reading, errs := make([]vertexReading, len(job.Vertices)), make([]error, len(job.Vertices))
	var calls sync.WaitGroup
	for i, vertex := range job.Vertices {
		calls.Go(func() { reading[i], errs[i] = m.readVertex(ctx, job.ID, vertex, &sources[i]) })
	}
	calls.Wait()
	// The first error in the order of the graph is the same from call to call, unlike the first in time.
	return reading, cmp.Or(errs...)
}

func (m *Meter) readVertex(ctx context.Context, job string, vertex Vertex, source *sourceMetrics) (vertexReading, error) {
	reading, err := m.client.readTasks(ctx, job, vertex)
	if err != nil || len(vertex.Inputs) > 0 || vertex.State == Finished {
		return reading, err
	}
	if source.names == nil {
		if *source, err = m.client.listSource(ctx, job, vertex); err != nil {
			return reading, err
		}
	}
	err = m.client.readSource(ctx, job, vertex, *source, &reading)
	return reading, err
}
