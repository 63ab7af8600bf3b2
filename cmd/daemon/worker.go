package daemon

import (
	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/memory"
	"github.com/tsalps/tsalps/dataplane/worker"
)

// WorkerCommand returns tsalps worker.
func WorkerCommand() *cli.Command {
	return &cli.Command{
		Name: "worker", Usage: "run tasks for a cluster",
		Description: "With no --join it goes back to the servers that it knew, or else to " + command.DefaultServer + ".\n\n" +
			"Example: tsalps worker --name w1 --data data/w1 --join 127.0.0.1:7070 --rack r1",
		Flags: processFlags("127.0.0.1:0"),
		Action: func(c *cli.Context) error {
			return runProcess(c, func(p *process) error {
				if len(p.Servers) == 0 {
					p.Servers = []string{command.DefaultServer}
				}
				if err := p.listen(p.awaitSecret); err != nil {
					return err
				}
				if err := p.startWorker(p.Servers); err != nil {
					return err
				}
				p.serveHTTP(nil)
				return nil
			})
		},
	}
}

func (p *process) startWorker(servers []string) (err error) {
	if err := p.learnZone(); err != nil {
		return err
	}
	budget, err := memory.OpenBudget(p.flags, p.data)
	if err != nil {
		return err
	}
	p.onClose(func() error {
		budget.Close()
		return nil
	})
	p.worker, err = worker.Start(p.node, worker.Config{
		Name: p.Name, Zone: p.flags.String("zone"), Rack: p.flags.String("rack"), Slots: p.flags.Int("slots"),
		Data: p.data, Servers: servers, Log: p.log, Memory: budget, Code: command.Linker(p.flags),
	})
	if err == nil {
		p.onClose(p.worker.Close)
		p.readiness, p.refusals = append(p.readiness, p.worker.Ready), append(p.refusals, p.worker.Refused())
	}
	return err
}
