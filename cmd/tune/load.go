package tune

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/trace"
)

const (
	// tellingRate is the slowest at which a few seconds of input make a 99th percentile.
	tellingRate = 100
	// A load that nothing gives is probedShare of what probedTasks in each stage get through.
	probedShare, probedTasks = 0.4, 4
)

// load is the records a second that each copy is fed, and why so many.
type load struct {
	Rate   float64 `json:"rate"`
	Reason string  `json:"reason"`
}

func (t *tuner) chooseLoad(venue place) (load, error) {
	if t.IsSet("rate") {
		return load{t.Float64("rate"), "as --rate says"}, nil
	}
	if declared, err := declaredRate(t.spec); declared > 0 || err != nil {
		return load{declared + t.recording.Rate, "the most that the file paces its input at"}, err
	}
	heard := load{twoDigits(t.recording.Rate), "at which the input came while it was recorded"}
	if heard.Rate >= tellingRate {
		return heard, nil
	}
	each := venue.space.Tasks
	if !venue.space.Shared {
		each /= len(t.spec.Stages)
	}
	wide := evenConfiguration(t.spec, min(probedTasks, each))
	var flooded trial.Outcome
	var err error
	t.console.While("finding a load", func() { flooded, err = flood(t.Context.Context, venue.try, wide) })
	probed := load{max(twoDigits(probedShare*flooded.Throughput), 1), fmt.Sprintf("%s of the most that %s got through",
		display.Percent(probedShare), display.Counted(int(flooded.Cores), "task"))}
	if heard.Rate > probed.Rate {
		return heard, err
	} else if heard.Rate > 0 {
		probed.Reason += fmt.Sprintf(", since the input's own %s is too few to measure", display.PerSecond(heard.Rate))
	}
	return probed, err
}

// flood feeds a configuration more than it can take. Event time keeps pace with what is
// offered, so at first no window closes; a second trial near its limit has that work too.
func flood(ctx context.Context, try trial.Try, configuration trial.Configuration) (trial.Outcome, error) {
	first, err := try(ctx, configuration, command.MostRecordsASecond)
	if err != nil {
		return first, err
	}
	return try(ctx, configuration, max(2*first.Throughput, 1))
}

// declaredRate adds up the peaks of a pipeline's replays.
func declaredRate(spec *pipeline.Spec) (rate float64, err error) {
	for _, read := range spec.Reads() {
		if read.Replay == nil {
			continue
		}
		peak := cmp.Or(read.Replay.Rate, read.Replay.Peak)
		if peak == 0 {
			loads, err := trace.Rows(read.Replay.Trace)
			if err != nil {
				return 0, err
			}
			peak = slices.Max(loads)
		}
		rate += peak
	}
	return rate, nil
}

func twoDigits(value float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 2, 64), 64) // It was just formatted.
	return rounded
}
