package speed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// latency replays each job at a third of the rate at which it gets through a file, from a cold start.
func (s *suite) latency(ctx context.Context) error {
	s.Row("LATENCY | RECORDS/S | MEDIAN | P99")
	windows := minuteWindows(s.comments)
	// The file's times start again with each lap, so these windows go by arrival.
	windows.name, windows.read = "windows of arrival time", "fields: {subreddit: string, score: int}"
	passing := onComments(s.comments, "filter and write", ", author: string", `filter: author != "[deleted]"`)
	for _, job := range []job{wordCount(s.books), windows, passing} {
		timed, err := s.time(ctx, job)
		if err != nil {
			return err
		}
		rate := float64(job.input.lines) / timed[0].Seconds / 3
		pacing := fmt.Sprintf(", replay: {rate: %.0f, loop: true}", rate)
		latencies, err := replay(ctx, job.file(pacing, os.DevNull), time.Duration(s.Runs)*time.Second)
		if err != nil {
			return err
		}
		s.Row("%s | %.0f | %v | %v", job.name, rate, latencies.Quantile(0.5), latencies.Quantile(0.99))
	}
	return nil
}

// replay runs a pipeline under the controller for a while, and returns the latency of all its records.
func replay(ctx context.Context, file []byte, duration time.Duration) (latencies *pipeline.Latencies, err error) {
	specs, err := pipeline.Parse("speed.yaml", fmt.Appendf(file, "rejects: %s\n", os.DevNull), os.LookupEnv)
	if err != nil {
		return nil, err
	}
	store, err := raftstore.Open("")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	latencies = new(pipeline.Latencies)
	control := controller.New(store, controller.Options{
		OnObservation: func(_ *pipeline.Spec, _ pipeline.Plan, observed *pipeline.Observation) {
			latencies.Merge(&observed.Latency)
		},
	})
	plan, err := control.FirstPlan(ctx, specs[0])
	if err != nil {
		return nil, err
	}
	job, err := dataplane.Start(ctx, specs[0], plan, dataplane.Options{})
	if err != nil {
		return nil, err
	}
	timed, cancel := context.WithTimeout(ctx, duration)
	defer cancel()
	err = control.Manage(timed, specs[0], plan, job)
	job.Stop()
	return latencies, errors.Join(err, job.Wait(), ctx.Err())
}
