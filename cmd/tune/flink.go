package tune

import (
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/controller/flink/trials"
	"github.com/tsalps/tsalps/controller/tuning/search"
	"github.com/tsalps/tsalps/dataplane/connector/playback"
)

// flinkTrials runs one at a time, since slots share their TaskManager's processor and would disturb each other's measurements.
func flinkTrials(c *cli.Context, t subject) (place, error) {
	const budget = 10 * time.Minute // With Flink's own heartbeats a trial takes a minute.
	for _, flag := range []string{"batch", "memory", "slots"} {
		if c.IsSet(flag) {
			return place{}, command.Misuse(c, "trials on Flink differ only in their tasks and checkpoints; remove --"+flag)
		}
	}
	onFlink, err := trials.New(t.spec, playback.Plain(t.recording))
	if err != nil {
		return place{}, err
	}
	room, err := onFlink.Room(c.Context)
	if err == nil && room < 1 {
		err = fmt.Errorf("%s has no slot that its jobs can spare; add a TaskManager for the trials", t.spec.Flink.URL)
	}
	if err != nil {
		onFlink.Close()
		return place{}, err
	}
	return place{
		try: onFlink.Try(t.procedure), where: "in Flink's free slots", abreast: 1, budget: budget, close: onFlink.Close,
		space: search.NewSpace(t.spec, search.Limits{Tasks: room}),
	}, nil
}
