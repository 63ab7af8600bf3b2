package client

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/controller/dashboard"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/transport"
)

// learnEvery is how often a tunnel asks which servers there are.
const learnEvery = 30 * time.Second

func dashboardCommand() *cli.Command {
	return definition{
		name: "dashboard", usage: "open the dashboard, signed in",
		details: "It prints a link with the rights of your token, and on a terminal opens it. For a server on another machine " +
			"the link is to an encrypted tunnel, which lasts until Ctrl-C.",
		example: "dashboard --server node1:7070 --read-only",
		flags: []cli.Flag{
			&cli.BoolFlag{Name: "read-only", Usage: "give a link that can only look", DisableDefaultText: true},
			&cli.StringFlag{
				Name: "for", Value: display.Span(dashboard.LinkLife.Seconds()), Usage: "the link lasts for `PERIOD`, up to 30d",
			},
			&cli.BoolFlag{Name: "tunnel", Usage: "use a tunnel for servers on this machine too", DisableDefaultText: true},
		},
		action: openDashboard,
	}.build()
}

func openDashboard(s *session) error {
	life, err := pipeline.ParsePeriod(s.String("for"))
	if err != nil || life > dashboard.LongestLinkLife {
		return command.Misuse(s.Context, fmt.Sprintf("--for takes a period of up to 30d, such as 2h, not %q", s.String("for")))
	}
	secret, err := command.SecretFor(s.Context.Context, s.servers)
	if err != nil {
		return err
	}
	if s.Bool("read-only") {
		secret = secret.ReadOnly()
	}
	ctx, servers := s.Context.Context, &following{secret: secret, given: s.servers}
	if err := servers.learn(ctx); err != nil {
		return err
	}
	until := time.Now().Add(life)
	if !s.Bool("tunnel") {
		ticket := secret.Ticket(until)
		if address := servers.direct(ctx, ticket); address != "" {
			return s.showLink(dashboard.SignedInLink(address, ticket), until)
		}
	}
	tunnel, err := transport.OpenTunnel(ctx, secret, servers.route)
	if err != nil {
		return fmt.Errorf("cannot open a tunnel: %w; run this where a browser can reach 127.0.0.1", err)
	}
	if err := s.showLink(dashboard.SignedInLink(tunnel.Address(), tunnel.Ticket(until)), until); err != nil {
		return err
	}
	fmt.Fprintln(s.App.ErrWriter, "the link is to an encrypted tunnel, which stays open until Ctrl-C")
	for sleep.For(ctx, learnEvery) == nil {
		_ = servers.learn(ctx) // With no leader there is nothing new to learn.
	}
	return nil
}

func (s *session) showLink(link string, until time.Time) error {
	if s.json {
		return screen.PrintJSON(s.App.Writer, map[string]any{"link": link, "expires": until.UTC().Truncate(time.Second)})
	}
	if _, err := fmt.Fprintln(s.App.Writer, link); err != nil {
		return err
	}
	if screen.IsTerminal(s.App.Writer) {
		_ = browse(link) // The link is there to be opened by hand.
	}
	return nil
}

// following reaches a cluster through the servers that were given, and through those that it has since.
type following struct {
	secret transport.Secret
	// given are the servers that the user named, and others the rest that client knows.
	given, others []string
	client        atomic.Pointer[api.Client]
}

func (f *following) learn(ctx context.Context) error {
	if f.client.Load() == nil {
		if err := f.use(nil); err != nil {
			return err
		}
	}
	leader, err := f.client.Load().Leader(ctx)
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(leader.Servers, func(server string) bool { return slices.Contains(f.given, server) })
	if slices.Sort(others); slices.Equal(others, f.others) {
		return nil
	}
	return f.use(others)
}

func (f *following) use(others []string) error {
	client, err := api.NewClient(slices.Concat(f.given, others), f.secret)
	if err == nil {
		f.others = others
		f.client.Store(client)
	}
	return err
}

func (f *following) route(ctx context.Context, send func(context.Context, string) error) error {
	return f.client.Load().Route(ctx, send)
}

// direct returns the address of a server that a browser can use with no tunnel, if there is one.
// A loopback address is not enough: the port may be forwarded into a container, whose server would see another.
func (f *following) direct(ctx context.Context, ticket string) (found string) {
	_ = f.route(ctx, func(ctx context.Context, address string) error { // If none answers, a tunnel will wait for one.
		if !transport.IsLoopback(address) {
			return nil
		}
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/v1/caller", nil)
		if err != nil {
			return err
		}
		request.Header.Set("Authorization", "Bearer "+ticket)
		response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
		if err != nil {
			return err
		}
		if response.StatusCode == http.StatusOK {
			found = address
		}
		return response.Body.Close()
	})
	return found
}
