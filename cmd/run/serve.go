package run

import (
	"cmp"
	"errors"
	"net/url"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/controller/dashboard"
	"github.com/tsalps/tsalps/controller/monitor"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

// serve serves the metrics, the API and the dashboard of the run command, if it is to listen.
func (l *launcher) serve(c *cli.Context, specs []*pipeline.Spec) (stop func(), err error) {
	if c.String("listen") == "" {
		return func() {}, nil
	}
	secret, unshared := transport.EnsureSecret()
	if unshared != nil || !secret.MayWrite() {
		secret, unshared = transport.NewSecret(), cmp.Or(unshared, errors.New("TSALPS_TOKEN is read-only; unset it"))
	}
	node, err := command.ListenAlone(c.String("listen"), secret)
	if err != nil {
		return nil, err
	}
	probes := monitor.Handler(command.ThisBuild().Version, l.store.Ready, l.control.Metrics(), monitor.Pipelines(l.host.Watched))
	node.HandleHTTP(dashboard.Beside(probes), api.LoneHandler(l.host))
	address := node.Address()
	l.messages.Printf("metrics are at http://%s/metrics", address)
	// Whoever has the link can read records and stop the run, so it stays out of logs.
	if screen.IsTerminal(c.App.ErrWriter) && transport.IsLoopback(address) {
		link := dashboard.SignedInLink(address, node.Ticket(time.Now().Add(dashboard.LinkLife)))
		if len(specs) == 1 {
			link += "&pipeline=" + url.QueryEscape(specs[0].Name)
		}
		l.messages.Printf("the dashboard is at %s", link)
	} else if unshared == nil {
		l.messages.Printf("for the dashboard: tsalps dashboard --server %s", address)
	}
	if unshared != nil {
		l.messages.Printf("warning: other commands cannot sign in to this run: %v", unshared)
	}
	return node.Shutdown, nil
}
