package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/controller/dashboard"
	"github.com/tsalps/tsalps/controller/monitor"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

// linkLife is how long a link to the dashboard works, unless the user says otherwise.
const linkLife = 12 * time.Hour

// signedInLink has its ticket in the fragment, which a browser sends to no server.
func signedInLink(address, ticket string) string { return "http://" + address + "/#ticket=" + ticket }

// withDashboard adds the dashboard's page and files to the other paths that need no token.
func withDashboard(others http.Handler) http.Handler {
	public, page := http.NewServeMux(), dashboard.Handler()
	public.Handle("/", others)
	public.Handle("/{$}", page)
	public.Handle("/assets/", page)
	return public
}

// listenAlone opens the port of a process that is no part of a cluster, on loopback unless address names another host.
// The node's address is one for this machine's own use.
func listenAlone(address string, secret transport.Secret) (*transport.Node, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, cli.Exit(fmt.Sprintf("--listen takes HOST:PORT, such as %s: %v", defaultServer, err), statusUsage)
	}
	config := transport.Config{Address: address, Secret: secret}
	if ip, _ := netip.ParseAddr(host); ip.IsUnspecified() {
		config.Advertise = "127.0.0.1"
	}
	return openPort(config)
}

// serveRun serves the metrics, the API and the dashboard of the run command, if it is to listen.
func (s *launcher) serveRun(c *cli.Context, specs []*pipeline.Spec) (stop func(), err error) {
	if c.String("listen") == "" {
		return func() {}, nil
	}
	secret, unshared := transport.EnsureSecret()
	if unshared != nil || !secret.MayWrite() {
		secret, unshared = transport.NewSecret(), cmp.Or(unshared, errors.New("TSALPS_TOKEN is read-only; unset it"))
	}
	node, err := listenAlone(c.String("listen"), secret)
	if err != nil {
		return nil, err
	}
	probes := monitor.Handler(thisBuild().Version, s.store.Ready, s.control.Metrics(), monitor.Pipelines(s.host.Watched))
	node.HandleHTTP(withDashboard(probes), api.LoneHandler(s.host))
	address := node.Address()
	s.messages.Printf("metrics are at http://%s/metrics", address)
	// Whoever has the link can read records and stop the run, so it stays out of logs.
	if screen.IsTerminal(c.App.ErrWriter) && transport.IsLoopback(address) {
		link := signedInLink(address, node.Ticket(time.Now().Add(linkLife)))
		if len(specs) == 1 {
			link += "&pipeline=" + url.QueryEscape(specs[0].Name)
		}
		s.messages.Printf("the dashboard is at %s", link)
	} else if unshared == nil {
		s.messages.Printf("for the dashboard: tsalps dashboard --server %s", address)
	}
	if unshared != nil {
		s.messages.Printf("warning: other commands cannot sign in to this run: %v", unshared)
	}
	return node.Shutdown, nil
}
