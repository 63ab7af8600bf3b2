package tune

import (
	"context"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/controller/cluster"
	"github.com/tsalps/tsalps/controller/tuning/search"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline/plural"
)

// clusterTrials has the leader of the cluster at --server run each trial.
func clusterTrials(c *cli.Context, t subject) (place, error) {
	const mostAbreast, budget, longestCheckpoint = 4, 3 * time.Minute, 4 * time.Second
	servers, err := command.ParseAddresses(c.String("server"))
	if err != nil {
		return place{}, command.Misuse(c, "--server: "+err.Error())
	}
	client, err := command.Connect(c.Context, servers)
	if err != nil {
		return place{}, err
	}
	members, err := client.Members(c.Context)
	if err != nil {
		return place{}, err
	}
	if members.TrialRoom < len(t.spec.Stages) {
		remedy := "start a worker"
		if members.Freeze != nil && members.Wanted.Provisioner != "" {
			remedy = "run 'tsalps unfreeze' to let workers be added"
		}
		return place{}, fmt.Errorf("the cluster can spare room for %s, and a trial takes at least %d: %s, or leave out --server",
			plural.Count(members.TrialRoom, "task"), len(t.spec.Stages), remedy)
	}
	limits := search.Limits{Tasks: members.TrialRoom, Checkpoint: max(longestCheckpoint, t.procedure.Window)}
	for _, worker := range members.Workers {
		limits.Slots = max(limits.Slots, worker.Slots)
	}
	asked := cluster.TrialRequest{
		Pipeline: t.definition, Modules: command.Linker(c).Binaries(), Recording: t.recording.Encode(), Window: t.procedure.Window,
	}
	return place{
		where: "on the cluster's spare workers", space: search.NewSpace(t.spec, limits), budget: budget,
		abreast: min(members.TrialRoom/len(t.spec.Stages), mostAbreast),
		try: func(ctx context.Context, configuration trial.Configuration, rate float64) (trial.Outcome, error) {
			one := asked
			one.Configuration, one.Rate = configuration, rate
			return client.Trial(ctx, one)
		},
	}, nil
}
