package api

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/tsalps/tsalps/controller/cluster"
	"github.com/tsalps/tsalps/controller/history"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/label"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

// Pipelines is what a lone run can answer as well as a cluster.
type Pipelines interface {
	observed
	steered
}

type listed interface {
	List(ctx context.Context, query view.Query) ([]view.Summary, error)
	Overview(ctx context.Context, query view.Query) (view.Overview, error)
}

type observed interface {
	listed
	Status(ctx context.Context, name string) (view.Status, error)
	Explain(ctx context.Context, name string) (view.Explanation, error)
	Timeline(ctx context.Context, name string, span time.Duration) (view.Timeline, error)
	History(ctx context.Context, name string) (history.History, error)
	Rejects(ctx context.Context, name string, out io.Writer) error
	RecentRejects(ctx context.Context, name string) (view.Rejects, error)
	Sample(ctx context.Context, name, step, after string) (pipeline.Sample, error)
}

type steered interface {
	Stop(ctx context.Context, name string) (view.Outcome, error)
	StopAll(ctx context.Context, selector label.Selector) (view.Outcome, error)
	Rescale(ctx context.Context, name string, rescaling view.Rescaling) (view.Outcome, error)
	Freeze(ctx context.Context, expiry view.Expiry) (view.Outcome, error)
	Unfreeze(ctx context.Context) (view.Outcome, error)
}

// Server is what the API of a cluster stands on.
type Server struct {
	Node       *transport.Node
	Store      *raftstore.Store
	Controller *cluster.Controller
	Log        *slog.Logger
}

// Handler serves everything under /v1. It must be the guarded handler of the server's Node.
func Handler(server Server) http.Handler {
	mux := http.NewServeMux()
	s := newService(server, mux)
	s.addLooking(server.Controller)
	s.addSteering(server.Controller)
	s.addLifecycle()
	s.addCluster()
	return mux
}

// LoneHandler is Handler for a process that runs its pipelines by itself.
func LoneHandler(pipelines Pipelines) http.Handler {
	mux := http.NewServeMux()
	s := newService(Server{Log: slog.New(slog.DiscardHandler)}, mux)
	s.addLooking(pipelines)
	s.addSteering(pipelines)
	mux.HandleFunc(prefix+"/", s.refuseAlone)
	return mux
}
