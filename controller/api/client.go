package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/tsalps/tsalps/controller/cluster"
	"github.com/tsalps/tsalps/controller/history"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/transport"
)

// Client makes requests of a cluster through whichever of its servers answers, and rides out
// an election. Its methods are those of cluster.Controller. It is safe for concurrent use.
type Client struct {
	servers []string
	web     http.RoundTripper
	// favourite is the index of the server that answered last.
	favourite atomic.Int64
}

// NewClient takes the HOST:PORT of one or more servers, and the secret or the read-only token.
func NewClient(servers []string, secret transport.Secret) (*Client, error) {
	web, err := transport.NewClient(secret)
	if err != nil {
		return nil, err
	}
	return &Client{servers: servers, web: web.Transport}, nil
}

// Plan says what Apply would do.
func (c *Client) Plan(ctx context.Context, submission cluster.Submission) ([]cluster.Change, error) {
	return call[[]cluster.Change](ctx, c, request{method: http.MethodPost, path: "/plan"}, submission)
}

// Apply creates or edits pipelines.
func (c *Client) Apply(ctx context.Context, submission cluster.Submission) ([]cluster.Change, error) {
	return call[[]cluster.Change](ctx, c, change(http.MethodPost, "/pipelines"), submission)
}

// Trial measures one configuration of a pipeline on spare workers. A change of leader starts it again.
func (c *Client) Trial(ctx context.Context, asked cluster.TrialRequest) (trial.Outcome, error) {
	return call[trial.Outcome](ctx, c, request{method: http.MethodPost, path: "/trials"}, asked)
}

// Status describes a pipeline.
func (c *Client) Status(ctx context.Context, name string) (view.Status, error) {
	return call[view.Status](ctx, c, get(pipelinePath(name)), nil)
}

// Explain returns a pipeline's recent decisions.
func (c *Client) Explain(ctx context.Context, name string) (view.Explanation, error) {
	return call[view.Explanation](ctx, c, get(pipelinePath(name)+"/decisions"), nil)
}

// Rejects writes a pipeline's rejected records to out, as JSON lines.
func (c *Client) Rejects(ctx context.Context, name string, out io.Writer) error {
	return c.download(ctx, pipelinePath(name)+"/rejects", out)
}

// History returns a pipeline's past arrivals.
func (c *Client) History(ctx context.Context, name string) (history.History, error) {
	return call[history.History](ctx, c, get(pipelinePath(name)+"/history"), nil)
}

// Learn adds to a pipeline's past arrivals.
func (c *Client) Learn(ctx context.Context, name string, past history.History) (view.Outcome, error) {
	return call[view.Outcome](ctx, c, change(http.MethodPost, pipelinePath(name)+"/history"), past)
}

// Stop stops a pipeline and keeps its state.
func (c *Client) Stop(ctx context.Context, name string) (view.Outcome, error) {
	return call[view.Outcome](ctx, c, change(http.MethodPost, pipelinePath(name)+"/stop"), nil)
}

// Start has a pipeline go on from its checkpoint.
func (c *Client) Start(ctx context.Context, name string) (view.Outcome, error) {
	return call[view.Outcome](ctx, c, change(http.MethodPost, pipelinePath(name)+"/start"), nil)
}

// Delete deletes a pipeline and its state.
func (c *Client) Delete(ctx context.Context, name string, discardBacklog bool) (view.Outcome, error) {
	return call[view.Outcome](ctx, c, change(http.MethodDelete, pipelinePath(name)+"?"+discarding(discardBacklog)), nil)
}

// Rescale pins the size of a stage, or hands it back.
func (c *Client) Rescale(ctx context.Context, name string, rescaling view.Rescaling) (view.Outcome, error) {
	return call[view.Outcome](ctx, c, change(http.MethodPost, pipelinePath(name)+"/rescale"), rescaling)
}

// Migrate moves a task with its state.
func (c *Client) Migrate(ctx context.Context, name string, migration Migration) (view.Outcome, error) {
	return call[view.Outcome](ctx, c, change(http.MethodPost, pipelinePath(name)+"/migrate"), migration)
}

// Freeze freezes all scaling.
func (c *Client) Freeze(ctx context.Context, expiry view.Expiry) (view.Outcome, error) {
	return call[view.Outcome](ctx, c, change(http.MethodPost, "/freeze"), expiry)
}

// Unfreeze lets scaling go on.
func (c *Client) Unfreeze(ctx context.Context) (view.Outcome, error) {
	return call[view.Outcome](ctx, c, change(http.MethodDelete, "/freeze"), nil)
}

// Leader returns what the first server to answer knows of its group.
func (c *Client) Leader(ctx context.Context) (Leader, error) {
	return call[Leader](ctx, c, get(leaderPath), nil)
}

// Caller says what this client may do, and whether it talks to a cluster.
func (c *Client) Caller(ctx context.Context) (view.Caller, error) {
	return call[view.Caller](ctx, c, get(callerPath), nil)
}

// Members lists the servers and workers.
func (c *Client) Members(ctx context.Context) (view.Members, error) {
	return call[view.Members](ctx, c, get("/members"), nil)
}

// Drain moves all tasks off a worker.
func (c *Client) Drain(ctx context.Context, name string) (view.Outcome, error) {
	return call[view.Outcome](ctx, c, change(http.MethodPost, memberPath(name)+"/drain"), nil)
}

// Remove removes a server or a lost worker.
func (c *Client) Remove(ctx context.Context, name string) (view.Outcome, error) {
	return call[view.Outcome](ctx, c, change(http.MethodDelete, memberPath(name)), nil)
}

// Backup writes a backup of all pipelines to out.
func (c *Client) Backup(ctx context.Context, out io.Writer) error {
	return c.download(ctx, "/backup", out)
}

// Restore loads a backup of size bytes into a cluster with no pipelines.
func (c *Client) Restore(ctx context.Context, backup io.ReaderAt, size int64) (view.Outcome, error) {
	sent := change(http.MethodPost, "/restore")
	sent.body, sent.size, sent.mediaType = backup, size, archiveType
	return call[view.Outcome](ctx, c, sent, nil)
}

func pipelinePath(name string) string { return "/pipelines/" + segment(name) }

func memberPath(name string) string { return "/members/" + segment(name) }

// segment escapes dots too, or the name ".." would mean another path.
func segment(name string) string { return strings.ReplaceAll(url.PathEscape(name), ".", "%2E") }

// call sends body, unless it is nil, as JSON.
func call[Answer any](ctx context.Context, c *Client, sent request, body any) (answer Answer, err error) {
	if body != nil {
		text, err := json.Marshal(body)
		if err != nil {
			return answer, err
		}
		sent.body, sent.size, sent.mediaType = bytes.NewReader(text), int64(len(text)), "application/json"
	}
	sent.receive = func(in io.Reader) error { return json.NewDecoder(in).Decode(&answer) }
	err = c.insist(ctx, sent)
	return answer, err
}

func (c *Client) download(ctx context.Context, path string, out io.Writer) error {
	sent := get(path)
	sent.receive = func(in io.Reader) error {
		counted := &countingWriter{Writer: out}
		_, err := io.Copy(counted, in)
		if err != nil && counted.written > 0 {
			return &Error{Message: fmt.Sprintf("the answer was cut short (%v): try again, or see the leader's log", err)}
		}
		return err
	}
	return c.insist(ctx, sent)
}
