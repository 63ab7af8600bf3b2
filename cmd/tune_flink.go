package cmd

import (
	"context"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/controller/flink/venue"
	"github.com/tsalps/tsalps/controller/tuning/search"
	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/dataplane/connector/playback"
	"github.com/tsalps/tsalps/pipeline"
)

// recordForFlink is a venue.Recorder.
func recordForFlink(ctx context.Context, spec *pipeline.Spec) (*pipeline.Recording, error) {
	recording, err := dataplane.Record(ctx, spec, nil)
	if err != nil {
		return nil, err
	}
	return playback.Plain(recording), nil
}

// flinkTrials runs one at a time, since slots share their TaskManager's processor and would disturb each other's measurements.
func flinkTrials(c *cli.Context, t tuneSubject) (tuneVenue, error) {
	const budget = 10 * time.Minute // With Flink's own heartbeats a trial takes a minute.
	for _, flag := range []string{"batch", "memory", "slots"} {
		if c.IsSet(flag) {
			return tuneVenue{}, misuse(c, "trials on Flink differ only in their tasks and checkpoints; remove --"+flag)
		}
	}
	onFlink, err := venue.New(t.spec, playback.Plain(t.recording))
	if err != nil {
		return tuneVenue{}, err
	}
	room, err := onFlink.Room(c.Context)
	if err == nil && room < 1 {
		err = fmt.Errorf("%s has no slot that its jobs can spare; add a TaskManager for the trials", t.spec.Flink.URL)
	}
	if err != nil {
		onFlink.Close()
		return tuneVenue{}, err
	}
	return tuneVenue{
		try: onFlink.Try(t.procedure), where: "in Flink's free slots", abreast: 1, budget: budget, close: onFlink.Close,
		space: search.NewSpace(t.spec, search.Limits{Tasks: room}),
	}, nil
}
