package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/controller/provision"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

// ClusterCommands returns those subcommands of cluster that go through the servers or their secret.
func ClusterCommands() []*cli.Command {
	return []*cli.Command{membersCommand(), removeCommand(), backupCommand(), restoreCommand(), tokenCommand()}
}

func membersCommand() *cli.Command {
	return definition{
		name: "members", usage: "list the servers and workers", example: "cluster members",
		action: func(s *session) error { return show(s, (*api.Client).Members, printMembers) },
	}.build()
}

func printMembers(text *screen.Page, members view.Members) {
	text.Head("SERVER", "STATE", "ADDRESS")
	for _, server := range members.Servers {
		text.Row(server.Name, server.State, server.Address)
	}
	text.Line("")
	text.Head("WORKER", "STATE", "ADDRESS", "ZONE", "RACK", "TASKS", "SLOTS", "CORES")
	text.Spare("CORES", "RACK", "SLOTS", "ZONE", "ADDRESS")
	for _, w := range members.Workers {
		text.Row(w.Name, w.State, w.Address, w.Zone, w.Rack, w.Tasks, w.Slots, w.Cores)
	}
	text.Line("")
	printWanted(text, "Workers", members.Wanted)
	for _, wanted := range members.TaskManagers {
		printWanted(text, "TaskManagers", wanted)
	}
	printTrials(text, members.Trials)
	text.Line("Checkpoints go to %s.", cmp.Or(members.Store, "the servers' disks"))
	if members.Freeze != nil {
		text.Line("Scaling has been frozen since %s.", localTime(members.Freeze.Since))
	}
	if members.Warning != "" {
		text.Line("Warning: %s", members.Warning)
	}
}

func printWanted(text *screen.Page, what string, wanted provision.Report) {
	text.Line("%s wanted: %d (%s).", what, wanted.Count, wanted.Reason)
	if wanted.Provisioner != "" {
		text.Line("They come from %s, in %.0f s.", wanted.Provisioner, wanted.Startup)
	}
	if wanted.Problem != "" {
		text.Line("Problem: %s", wanted.Problem)
	}
}

func removeCommand() *cli.Command {
	return definition{
		name: "remove", usage: "take a server out of the Raft group, or forget a worker that has ended", arguments: "MEMBER",
		example: "cluster remove s3",
		action:  func(s *session) error { return order(s, about(s, (*api.Client).Remove)) },
	}.build()
}

func backupCommand() *cli.Command {
	return definition{
		name: "backup", usage: "save all pipelines with their checkpoints, while they run", arguments: "FILE",
		details: "A FILE of - is standard output.", example: "cluster backup tsalps.tar.gz",
		action: func(s *session) error {
			if file := s.argument(0); file != pipeline.StandardStream {
				return order(s, func(client *api.Client, ctx context.Context) (view.Outcome, error) {
					return view.Outcome{Message: "the backup is in " + file}, saveBackup(ctx, client, file)
				})
			}
			client, err := s.connect()
			if err != nil {
				return err
			}
			return client.Backup(s.Context.Context, s.App.Writer)
		},
	}.build()
}

// saveBackup replaces an earlier backup only with a whole one.
func saveBackup(ctx context.Context, client *api.Client, file string) error {
	if info, err := os.Lstat(file); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%q is not a plain file: name one, or use - for standard output", file)
	}
	draft, err := os.CreateTemp(filepath.Dir(file), "."+filepath.Base(file)+"-*")
	if err != nil {
		return fmt.Errorf("cannot write %q: %w", file, errors.Unwrap(err))
	}
	if err := cmp.Or(client.Backup(ctx, draft), draft.Sync(), draft.Close()); err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return os.Rename(draft.Name(), file)
}

func restoreCommand() *cli.Command {
	return definition{
		name: "restore", usage: "load a backup into a cluster that has no pipelines", arguments: "FILE",
		details: "Pipelines that were running go on from their checkpoints.", example: "cluster restore tsalps.tar.gz",
		action: func(s *session) error {
			backup, err := os.Open(s.argument(0))
			if err != nil {
				return cli.Exit(err, command.StatusUsage)
			}
			defer backup.Close() //nolint:errcheck // It is only read.
			info, err := backup.Stat()
			if err != nil || !info.Mode().IsRegular() {
				return command.Misuse(s.Context, fmt.Sprintf("%q is not a plain file", backup.Name()))
			}
			return order(s, func(client *api.Client, ctx context.Context) (view.Outcome, error) {
				return client.Restore(ctx, backup, info.Size())
			})
		},
	}.build()
}

func tokenCommand() *cli.Command {
	return definition{
		name: "token", usage: "print the cluster's secret, which other machines take as TSALPS_TOKEN",
		details: "It reads this user's copy, and asks no server.", example: "cluster token --read-only",
		flags: []cli.Flag{&cli.BoolFlag{Name: "read-only", Usage: "print the token that can only look", DisableDefaultText: true}},
		action: func(s *session) error {
			secret, err := transport.LoadSecret()
			switch {
			case err != nil:
				return err
			case s.Bool("read-only"):
				secret = secret.ReadOnly()
			case secret.Token() == secret.ReadOnly().Token():
				return errors.New("only the read-only token is at hand: run this where the first server runs")
			}
			return present(s, map[string]string{"token": secret.Token()}, func(text *screen.Page, _ map[string]string) {
				text.Line("%s", secret.Token())
			})
		},
	}.build()
}
