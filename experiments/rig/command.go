package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

// Run runs a client command and returns its standard output. The error
// holds its standard error, and wraps an *exec.ExitError if it ran.
func (r *Rig) Run(ctx context.Context, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	command := r.Command(ctx, args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil {
		return stdout.String(), fmt.Errorf("tsalps %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return stdout.String(), nil
}

// Secret asks for the cluster's, which a client of the API needs.
func (r *Rig) Secret(ctx context.Context) (secret transport.Secret, err error) {
	token, err := r.Run(ctx, "cluster", "token")
	if err != nil {
		return secret, err
	}
	return transport.ParseSecret(strings.TrimSpace(token))
}

// Status is what scripts rely on in the answer of "status".
type Status struct {
	Name, State    string
	Problem, Lead  string
	Attempt        uint64
	Records        pipeline.RecordCounts
	Stages         []Stage
	ExpectedOutage float64 `json:"expected_outage_seconds"`
}

// Stage is a stage in a Status.
type Stage struct {
	Steps        []string
	Parallelism  int
	Partitioning string
	Tasks        []struct{ ID, Worker string }
}

// Members is what scripts rely on in the answer of "cluster members".
type Members struct {
	Leader  string
	Servers []struct{ Name, State string }
	Workers []struct{ Name, Zone, Rack, State string }
	Wanted  struct {
		Count           int
		Reason, Problem string
	}
}

// Status asks for a pipeline's status.
func (r *Rig) Status(ctx context.Context, name string) (Status, error) {
	return ask[Status](ctx, r, "status", name)
}

// Members asks for the cluster's members.
func (r *Rig) Members(ctx context.Context) (Members, error) {
	return ask[Members](ctx, r, "cluster", "members")
}

func ask[Answer any](ctx context.Context, r *Rig, args ...string) (answer Answer, err error) {
	text, err := r.Run(ctx, append(args, "-o", "json")...)
	if err == nil {
		err = json.Unmarshal([]byte(text), &answer)
	}
	return answer, err
}
