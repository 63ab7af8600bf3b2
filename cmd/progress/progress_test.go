package progress_test

import (
	"testing"
	"time"

	"github.com/tsalps/tsalps/cmd/progress"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

func sized(tasks int) []pipeline.StagePlan { return []pipeline.StagePlan{{Parallelism: tasks}} }

// play has a source read 1,000 records a second, after an earlier attempt's 5,000.
func play(t *testing.T, read string, seconds int, source pipeline.SourceObservation) *progress.Run {
	t.Helper()
	specs, err := pipeline.Parse("p.yaml", []byte("steps: [{read: {"+read+"}}, {write: {url: out}}]"), nil)
	if err != nil {
		t.Fatal(err)
	}
	var course progress.Run
	for second := 1; second <= seconds; second++ {
		observation := pipeline.Observation{
			Interval: time.Second, Records: pipeline.RecordCounts{Read: int64(5000 + 1000*second)},
			Stages: []pipeline.StageObservation{{Source: &source}},
		}
		observation.Latency.Add(time.Second/64, 1000)
		course.Observe(specs[0], pipeline.Plan{Stages: sized(2)}, &observation)
	}
	return &course
}

func TestTheLineSuitsTheInput(t *testing.T) {
	for want, course := range map[string]*progress.Run{
		"": play(t, "url: in", 1, pipeline.SourceObservation{Backlog: 1}),
		"█░░░░░░░░░ 10%, 1m30s left, 1.0k/s, 2 tasks, 10.0k read": play(t, "url: in", 5, pipeline.SourceObservation{Backlog: 89_900}),
		"██████████ 100%, finishing, 1.0k/s, 2 tasks, 10.0k read": play(t, "url: in", 5, pipeline.SourceObservation{}),
		"1.0k/s, 2 tasks, 10.0k read":                           play(t, "url: '-'", 5, pipeline.SourceObservation{Unknown: true}),
		"1.0k/s, latency 15.9ms (goal 1s), 2 tasks, 10.0k read": play(t, "url: in, follow: true", 5, pipeline.SourceObservation{}),
	} {
		if got := course.Line(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestScalingCountsOnlyChanges(t *testing.T) {
	course := play(t, "url: in", 1, pipeline.SourceObservation{})
	course.Decide(scaler.Decision{Action: scaler.Start, Stages: sized(2)})
	course.Decide(scaler.Decision{Action: scaler.Hold})
	if got := course.Scaling(); got != "no change from 2 tasks" {
		t.Error(got)
	}
	course.Decide(scaler.Decision{Action: scaler.Grow, Stages: sized(9)})
	course.Decide(scaler.Decision{Action: scaler.Shrink, Stages: sized(4)})
	if got := course.Scaling(); got != "2 changes; 2 tasks at first, 9 at most, 4 at the end" {
		t.Error(got)
	}
}
