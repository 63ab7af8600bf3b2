package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/experiments/scaling/contest"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/trace"
)

// load returns the trace in records a second.
func (s *simulation) load() (load trace.Series, err error) {
	per, err := trace.ParsePer(s.flags.String("per"))
	if err != nil {
		return load, err
	}
	path, peak := s.flags.String("trace"), s.flags.Float64("peak")
	switch replay := s.replayOf(path); {
	case replay != nil:
		if path, load.Step = replay.Trace, replay.Step; !s.flags.IsSet("per") {
			peak = cmp.Or(peak, replay.Peak)
		}
		load.Values, err = trace.Rows(path)
		s.assume("the trace is played as the pipeline's replay plays it; --step and --peak change that")
	case path == "":
		err = errors.New("simulate needs --trace, a CSV file with a timestamp and a load in each row")
	default:
		load, err = trace.Load(path)
	}
	if err != nil {
		return load, err
	}
	if load.Step == 0 && !s.flags.IsSet("step") {
		s.assume("the trace has no timestamps, so each row lasts a second; --step changes that")
	}
	if slices.ContainsFunc(load.Values, func(value float64) bool { return !(value >= 0) }) {
		s.assume("the load follows a straight line across each gap in the trace")
	}
	load = load.Filled()
	load.Step = cmp.Or(s.flags.Duration("step"), load.Step, time.Second)
	if err := contest.CheckLoad(path, load); err != nil {
		return load, err
	}
	if peak == 0 {
		if !s.flags.IsSet("per") {
			s.assume("the trace's values are records a second; --per or --peak changes that")
		}
		peak = slices.Max(load.Rates(per).Values)
	}
	if peak > command.MostRecordsASecond {
		return load, fmt.Errorf("trace %q: its peak of %.3g records a second is over a billion; set --peak or --per", path, peak)
	}
	return contest.WithPeak(load, peak), nil
}

// replayOf returns the pipeline's replay of the trace at path, or of any trace if path is empty.
func (s *simulation) replayOf(path string) *pipeline.Replay {
	for _, read := range s.spec.Reads() {
		if read.Replay == nil || read.Replay.Trace == "" {
			continue
		}
		given, _ := os.Stat(path)
		if own, _ := os.Stat(read.Replay.Trace); path == "" || os.SameFile(given, own) {
			return read.Replay
		}
	}
	return nil
}
