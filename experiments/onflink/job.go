package onflink

import (
	"context"
	_ "embed" // For the job's source.
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/tsalps/tsalps/experiments/scaling/live"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/pipeline/trace"
)

//go:embed Paced.java
var pacedSource string

const (
	// keyGroups divides evenly among most numbers of tasks, as Flink's manual advises.
	keyGroups = 720
	// usualTimeout is Flink's default wait for a buffer to fill.
	usualTimeout = 100 * time.Millisecond
)

// stream is a text whose lines arrive at a load, by the clock. Each of its words takes cost, which is spent waiting.
type stream struct {
	text []byte
	// load is in lines a second. Its first leadIn is for warming up, and its last runOut keeps the end out of the scores.
	load           trace.Series
	leadIn, runOut time.Duration
	cost           time.Duration

	directory string
	// origin is when the first line arrived.
	origin time.Time
}

func (s *stream) path(name string) string { return filepath.Join(s.directory, name) }

// scored returns the time between the lead-in and the run-out.
func (s *stream) scored() time.Duration {
	return time.Duration(len(s.load.Values))*s.load.Step - s.leadIn - s.runOut
}

func (s *stream) end() time.Time { return s.origin.Add(s.leadIn + s.scored() + s.runOut) }

// pad adds the lead-in and the run-out to a load that has neither, at its first rate and its last.
func (s *stream) pad() *stream {
	rates, step := s.load.Values, s.load.Step
	before, after := slices.Repeat(rates[:1], int(s.leadIn/step)), slices.Repeat(rates[len(rates)-1:], int(s.runOut/step))
	s.load.Values = slices.Concat(before, rates, after)
	return s
}

// store writes the text and the load to a new directory in parent.
func (s *stream) store(parent string) (err error) {
	if s.directory, err = os.MkdirTemp(parent, "stream"); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(s.path("text"), s.text, 0o600), live.WriteTrace(s.path("load"), s.load))
}

// begin lets the lines come, to all jobs at once.
func (s *stream) begin() error {
	s.origin = time.Now().Add(usualTimeout)
	if err := os.WriteFile(s.path("draft"), strconv.AppendInt(nil, s.origin.UnixMicro(), 10), 0o600); err != nil {
		return err
	}
	return os.Rename(s.path("draft"), s.path("origin"))
}

// job is a word count on Flink: one task reads and splits the lines, and so many tasks count.
type job struct {
	tasks int
	// bufferTimeout is Flink's, and poll how often the source looks for lines when it has none.
	bufferTimeout, poll time.Duration
	// checkpoint is the time between two, or 0 for none.
	checkpoint time.Duration
	// twoPhase deals the words to the tasks in turn, and adds up their counts afterwards.
	twoPhase bool

	id, reports string
}

// submit returns once the job runs.
func (e *Experiment) submit(ctx context.Context, j *job, s *stream) (err error) {
	if j.reports, err = os.MkdirTemp(s.directory, "job"); err != nil {
		return err
	}
	var args []string
	for name, value := range map[string]any{
		"name": filepath.Base(j.reports), "reports": j.reports,
		"text": s.path("text"), "load": s.path("load"), "origin": s.path("origin"),
		"step": s.load.Step.Microseconds(), "cost": s.cost.Microseconds(), "checkpoint": j.checkpoint.Microseconds(),
		"bufferTimeout": j.bufferTimeout.Microseconds(), "poll": j.poll.Microseconds(),
		"tasks": j.tasks, "keyGroups": keyGroups, "twoPhase": j.twoPhase,
	} {
		args = append(args, fmt.Sprint(name, "=", value))
	}
	j.id, err = e.cluster.Submit(ctx, "Paced", pacedSource, args...)
	return err
}

// finish cancels the job, and returns what it reported.
func (e *Experiment) finish(ctx context.Context, j *job, s *stream) (track, error) {
	err := e.cluster.Client.Cancel(ctx, j.id)
	for ended := false; err == nil && !ended; {
		seen, seeErr := e.cluster.Client.Job(ctx, j.id)
		ended, err = seen.State.Ended(), errors.Join(seeErr, sleep.For(ctx, usualTimeout))
	}
	if err != nil {
		return nil, err
	}
	return readTrack(os.DirFS(j.reports), s.origin.Add(s.leadIn))
}
