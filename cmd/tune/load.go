package tune

import (
	"fmt"
	"strconv"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/controller/tuning/study"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline/plural"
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

func (t *tuner) chooseLoad(place place) (load, error) {
	if t.IsSet("rate") {
		return load{t.Float64("rate"), "as --rate says"}, nil
	}
	if declared, err := study.DeclaredRate(t.spec); declared > 0 || err != nil {
		return load{declared + t.recording.Rate, "the most that the file paces its input at"}, err
	}
	heard := load{twoDigits(t.recording.Rate), "at which the input came while it was recorded"}
	if heard.Rate >= tellingRate {
		return heard, nil
	}
	each := place.space.Tasks
	if !place.space.Shared {
		each /= len(t.spec.Stages)
	}
	wide := trial.Even(t.spec, min(probedTasks, each))
	var flooded trial.Outcome
	var err error
	t.console.While("finding a load", func() { flooded, err = study.Flood(t.Context.Context, place.try, wide) })
	probed := load{max(twoDigits(probedShare*flooded.Throughput), 1), fmt.Sprintf("%s of the most that %s got through",
		display.Percent(probedShare), plural.Count(int(flooded.Cores), "task"))}
	if heard.Rate > probed.Rate {
		return heard, err
	} else if heard.Rate > 0 {
		probed.Reason += fmt.Sprintf(", since the input's own %s is too few to measure", display.PerSecond(heard.Rate))
	}
	return probed, err
}

func twoDigits(value float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 2, 64), 64) // It was just formatted.
	return rounded
}
