package api

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/tsalps/tsalps/controller/cluster"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

const (
	// forwardedHeader keeps two servers that each take the other for the leader from passing a request back and forth.
	forwardedHeader = "Tsalps-Forwarded"
	leaderPoll      = 20 * time.Millisecond
	bodyTimeout     = 30 * time.Second
	readOnlyRefusal = "the read-only token can only look: set TSALPS_TOKEN to the cluster's secret"
)

// guard checks the caller's rights, and has the leader answer.
func (s *service) guard(needed access) func(huma.Context, func(huma.Context)) {
	return func(call huma.Context, next func(huma.Context)) {
		request, _ := humago.Unwrap(call)
		leader, elsewhere := s.otherLeader()
		if !elsewhere { // A body that is passed on takes no memory here.
			request.Body = s.intake.meter(request.Body)
			defer request.Body.Close() //nolint:errcheck // It only stops the count.
		}
		switch key := call.Header(keyHeader); {
		case needed == changing && !transport.MayWrite(request):
			s.refuse(call, http.StatusForbidden, readOnlyRefusal)
		case len(key) > maxKeyBytes:
			s.refuse(call, http.StatusBadRequest, fmt.Sprintf("the %s may have at most %d bytes", keyHeader, maxKeyBytes))
		case needed != local && elsewhere && call.Header(forwardedHeader) == "":
			s.forward(call, leader)
		case key != "":
			next(huma.WithContext(call, raftstore.WithRequest(call.Context(), key)))
		default:
			next(call)
		}
	}
}

// otherLeader returns the leader if that is another server.
func (s *service) otherLeader() (raftstore.Server, bool) {
	if s.alone() {
		return raftstore.Server{}, false
	}
	leader, known := s.Store.Leader()
	return leader, known && leader.ID != s.Store.Self().ID
}

// refuseAlone answers the requests that a lone run has no route for.
func (s *service) refuseAlone(out http.ResponseWriter, request *http.Request) {
	s.refuse(humago.NewContext(&huma.Operation{}, request, out), http.StatusNotImplemented,
		"that needs a cluster, and this is a lone run, which can only be looked at, rescaled, frozen and stopped: "+
			"start a cluster with 'tsalps server', and give it the file with 'tsalps apply'")
}

// forward gives up as soon as another server leads, since a frozen one would never answer.
func (s *service) forward(call huma.Context, leader raftstore.Server) {
	request, out := humago.Unwrap(call)
	ctx, cancel := context.WithCancel(request.Context())
	defer cancel()
	go func() {
		defer cancel()
		for now := leader; now.ID == leader.ID && ctx.Err() == nil; now, _ = s.Store.Leader() {
			time.Sleep(leaderPoll)
		}
	}()
	request = request.Clone(ctx)
	request.Header.Set(forwardedHeader, "true")
	if err := s.Node.Forward(out, request, leader.Address); err != nil {
		s.refuse(call, http.StatusServiceUnavailable, fmt.Sprintf("the leader %s does not answer: try again", leader.Name))
	}
}

func (s *service) refuse(call huma.Context, status int, message string) {
	_ = huma.WriteErr(s.api, call, status, message) // Nobody is left to tell.
}

// asking is the input of an operation that depends on the caller's rights.
type asking struct{ mayChange bool }

// Resolve implements huma.Resolver.
func (a *asking) Resolve(call huma.Context) []error {
	request, _ := humago.Unwrap(call)
	a.mayChange = transport.MayWrite(request)
	return nil
}

func (s *service) caller(_ context.Context, in *asking) (view.Caller, error) {
	return view.Caller{MayChange: in.mayChange, Cluster: !s.alone()}, nil
}

// Leader is what one server knows of its group.
type Leader struct {
	Name    string   `json:"name"`
	Servers []string `json:"servers" doc:"The addresses of all servers"`
}

func (s *service) leader(context.Context, *struct{}) (Leader, error) {
	if s.alone() {
		return Leader{Name: "run", Servers: []string{}}, nil
	}
	leader, known := s.Store.Leader()
	if !known {
		return Leader{}, &cluster.NotLeaderError{}
	}
	return Leader{Name: leader.Name, Servers: s.Store.Addresses()}, nil
}
