package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/localtrial"
	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/controller/cluster"
	"github.com/tsalps/tsalps/controller/monitor"
	"github.com/tsalps/tsalps/controller/provision"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/pipeline/yaml"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport"
)

// What a server keeps in its data directory.
const raftFolder, checkpointsFolder = "raft", "checkpoints"

// ServerCommand returns tsalps server.
func ServerCommand() *cli.Command {
	return &cli.Command{
		Name: "server", Usage: "run a server; with no flags, a whole cluster of one",
		Description: "The first server starts the cluster, and others join it. Each is also a worker, unless told otherwise.\n\n" +
			"Example: tsalps server --name s2 --data data/s2 --listen 127.0.0.1:7072 --join 127.0.0.1:7070",
		Flags: append(processFlags(command.DefaultServer),
			&cli.StringFlag{
				Name: "store", Usage: "keep checkpoints at `URL`: a shared directory or s3://BUCKET/PREFIX", DefaultText: "on the servers",
			},
			&cli.StringFlag{Name: "costs", Usage: "override the measured costs of placement with those in `FILE`"},
			&cli.StringSliceFlag{
				Name: "provision", Usage: "add and remove workers at `URL`: local://?max=8 or kubernetes://NAMESPACE/statefulset/NAME?max=20",
			},
			&cli.BoolFlag{
				Name: "bootstrap", Usage: "start the cluster with the servers of --join, if none is in one yet", DisableDefaultText: true,
			},
			&cli.BoolFlag{Name: "no-worker", Usage: "run no tasks", DisableDefaultText: true},
		),
		Action: func(c *cli.Context) error { return runProcess(c, startServer) },
	}
}

func startServer(p *process) (err error) {
	config := cluster.Config{Log: p.log, Recorder: localtrial.RecordForFlink}
	if config.StoreURL, config.Costs, err = readSettings(p.flags); err != nil {
		return cli.Exit(err, command.StatusUsage)
	}
	sources, err := provision.ParseSources(p.flags.StringSlice("provision"))
	if err != nil {
		return command.Misuse(p.flags, "--provision: "+err.Error())
	}
	if config.Join, config.Bootstrap = p.given, p.flags.Bool("bootstrap"); config.Bootstrap && len(p.given) == 0 {
		return command.Misuse(p.flags, "--bootstrap needs --join with all the first servers, in the same order on each")
	}
	joining, findSecret := len(p.Servers) > 0, transport.EnsureSecret
	if joining {
		findSecret = p.awaitSecret
	}
	if err := p.listen(findSecret); err != nil {
		return err
	}
	store, err := raftstore.OpenMember(raftstore.Config{
		Name: p.Name, Directory: filepath.Join(p.data, raftFolder), Node: p.node, Joining: joining, Log: p.log,
	})
	if err != nil {
		return err
	}
	p.onClose(store.Close)
	blobs, err := blob.Serve(p.node, filepath.Join(p.data, checkpointsFolder), store.Addresses, p.log)
	if err != nil {
		return err
	}
	p.onClose(blobs.Close)
	config.Node, config.Store = p.node, store
	parents, err := p.supply(&config, sources)
	if err != nil {
		return err
	}
	config.Archive = cluster.Archive{Counts: checkpoint.MembersAt, HasBacklog: dataplane.HasBacklogAt, Rejects: member.RejectsOf}
	control, err := cluster.Start(config)
	if errors.Is(err, view.ErrInvalid) {
		return cli.Exit(err, command.StatusUsage)
	} else if err != nil {
		return err
	}
	p.onClose(func() error { control.Close(); return nil })
	for _, parent := range parents {
		p.onClose(parent.Close) // Before the controller, which the children ask to drain them.
	}
	p.store, p.handOver, p.readiness = store, control.HandOver, append(p.readiness, control.Ready)
	if !p.flags.Bool("no-worker") {
		if err := p.startWorker([]string{p.node.Address()}); err != nil {
			return err
		}
	}
	p.refusals = append(p.refusals, control.Refused())
	p.join = func(ctx context.Context) error { return control.Join(ctx, p.Servers) }
	p.serveHTTP(api.Handler(api.Server{Node: p.node, Store: store, Controller: control, Log: p.log}),
		control.Metrics(), monitor.Pipelines(control.Watched), monitor.Cluster(control.Census))
	return nil
}

// readSettings returns the store's URL as any machine would understand it, and the text of the cost file.
func readSettings(c *cli.Context) (store, costs string, err error) {
	if store = c.String("store"); store != "" && !strings.Contains(store, "://") {
		if store, err = filepath.Abs(store); err != nil {
			return "", "", err
		}
	}
	if !c.IsSet("costs") {
		return store, "", nil
	}
	const maxCostsBytes = 1<<20 + 1 // One more than a file may have, so that a larger one is refused.
	text, err := readText(c.String("costs"), maxCostsBytes)
	if err != nil {
		return "", "", fmt.Errorf("--costs: %w", err)
	}
	return store, string(text), nil
}

// readText returns at most limit bytes of a file, which may be saved in any way that a pipeline file may.
func readText(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // It was only read.
	return io.ReadAll(io.LimitReader(yaml.AsUTF8(file), limit))
}
