package sweep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/experiments/bench"
	"github.com/tsalps/tsalps/experiments/rig"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/transport"
)

// lonePipeline is in no group, and counts one record a second.
const lonePipeline = `---
name: lone-%d
share: false
steps:
  - read: {url: "generate://text", format: lines, replay: {rate: 1}}
  - aggregate: {window: {tumble: 1m}, compute: {lines: count()}}
  - write: {url: rows/%[1]d/}
`

// Pipelines that have just started are watched closely, so a server is given settleTime before its cores are counted.
const settleTime, countTime = 4 * time.Second, 10 * time.Second

// servers times what users ask of a server, as the number of its pipelines grows.
func (s *sweep) servers(ctx context.Context) error {
	s.Row("PIPELINES | UNTIL ALL RUN, SECONDS | PROCESSOR | CORES THEN | " +
		"LIST, MS | STATUS | APPLY ONE MORE | PAGE OF ALL | PAGE OF ONE | PAGE OF THE CLUSTER | METRICS")
	for _, pipelines := range []int{1, 100, 1000} {
		err := s.WithCluster(ctx, 0, func(ctx context.Context, cluster *rig.Rig) error { return s.serve(ctx, cluster, pipelines) })
		if err != nil {
			return fmt.Errorf("a server with %d pipelines: %w", pipelines, err)
		}
	}
	return nil
}

// serve adds the row of a server.
func (s *sweep) serve(ctx context.Context, cluster *rig.Rig, pipelines int) error {
	u, err := newUser(ctx, cluster)
	if err != nil {
		return err
	}
	took, err := timed(func() error { return u.start(ctx, pipelines) })
	if err != nil {
		return err
	}
	used, usageErr := u.server.Usage()
	settleErr := sleep.For(ctx, settleTime)
	cores, coresErr := u.server.Cores(func() error { return sleep.For(ctx, countTime) })
	if err := errors.Join(usageErr, settleErr, coresErr); err != nil {
		return err
	}
	cells := []string{fmt.Sprintf("%d\t%.2f\t%.2f\t%.3f", pipelines, took.Seconds(), used.Processor.Seconds(), cores)}
	for _, request := range u.requests(ctx) {
		milliseconds := make([]float64, s.Runs)
		for i := range milliseconds {
			if took, err = timed(request); err != nil {
				return err
			}
			milliseconds[i] = took.Seconds() * 1000
		}
		cells = append(cells, fmt.Sprintf("%.1f", bench.Median(milliseconds)))
	}
	s.Row("%s", strings.Join(cells, "\t"))
	return nil
}

func timed(work func() error) (time.Duration, error) {
	began, err := time.Now(), work()
	return time.Since(began), err
}

// user makes requests of one server, with commands and as a browser does.
type user struct {
	cluster *rig.Rig
	server  *rig.Process
	client  *api.Client
	browser *http.Client
	applied int
}

func newUser(ctx context.Context, cluster *rig.Rig) (*user, error) {
	secret, err := cluster.Secret(ctx)
	if err != nil {
		return nil, err
	}
	server := cluster.Processes()[0]
	client, clientErr := api.NewClient([]string{server.Address}, secret)
	browser, browserErr := transport.NewClient(secret)
	return &user{cluster: cluster, server: server, client: client, browser: browser}, errors.Join(clientErr, browserErr)
}

// requests are in the order of the table. Each page has what the dashboard asks for at every refresh.
func (u *user) requests(ctx context.Context) []func() error {
	const one = "/v1/pipelines/lone-1"
	return []func() error{
		func() error { return u.run(ctx, "list") },
		func() error { return u.run(ctx, "status", "lone-1") },
		func() error { return u.apply(ctx, 1) },
		func() error { return u.get(ctx, "/v1/overview?limit=50") },
		func() error {
			return errors.Join(u.get(ctx, one), u.get(ctx, one+"/timeline?seconds=300"), u.get(ctx, one+"/decisions"))
		},
		func() error { return errors.Join(u.get(ctx, "/v1/members"), u.get(ctx, "/v1/topology")) },
		func() error { return u.get(ctx, "/metrics") },
	}
}

// start applies so many pipelines, and returns once all run.
func (u *user) start(ctx context.Context, pipelines int) error {
	began := time.Now()
	// Asking costs the server more, the more it has to start, so the pauses grow.
	for err := u.apply(ctx, pipelines); ; err = sleep.For(ctx, time.Since(began)/20) {
		if err != nil {
			return err
		}
		if overview, err := u.client.Overview(ctx, view.Query{Limit: 1}); err != nil || overview.Totals.Running == u.applied {
			return err
		}
	}
}

// apply gives the server one file with so many new pipelines.
func (u *user) apply(ctx context.Context, pipelines int) error {
	var text []byte
	for range pipelines {
		u.applied++
		text = fmt.Appendf(text, lonePipeline, u.applied)
	}
	file := filepath.Join(u.cluster.Dir, "lone.yaml")
	if err := os.WriteFile(file, text, 0o600); err != nil {
		return err
	}
	return u.run(ctx, "apply", file)
}

func (u *user) run(ctx context.Context, args ...string) error {
	_, err := u.cluster.Run(ctx, args...)
	return err
}

func (u *user) get(ctx context.Context, path string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+u.server.Address+path, nil)
	if err != nil {
		return err
	}
	response, err := u.browser.Do(request)
	if err != nil {
		return err
	}
	if _, err = io.Copy(io.Discard, response.Body); response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", path, response.Status)
	}
	return errors.Join(err, response.Body.Close())
}
