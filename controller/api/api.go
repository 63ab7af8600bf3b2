// Package api is the REST interface of a cluster or a lone run, and its Go client.
//
// Any server takes a request, and passes it on once if another leads. While
// there is no leader the answer is 503, and the client tries again under the
// same Idempotency-Key, by which the Raft log keeps a change from being made twice.
package api

import (
	"context"
	"errors"
	"net/http"
	"path"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/tsalps/tsalps/controller/cluster"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
)

const (
	prefix       = "/v1"
	leaderPath   = "/leader"
	callerPath   = "/caller"
	keyHeader    = "Idempotency-Key"
	maxKeyBytes  = 128
	bearerScheme = "token"
	// maxBodyBytes is for any JSON body but a submission.
	maxBodyBytes = 16 << 20
)

// access says who may make a request, and who answers it.
type access string

const (
	// local is for any token, and is answered by the server that was asked.
	local access = "local"
	// looking is for any token.
	looking access = "looking"
	// changing needs the secret.
	changing access = "changing"
)

// service has of its Server only the Log in a lone run.
type service struct {
	Server
	api    huma.API
	intake intake
}

func (s *service) alone() bool { return s.Store == nil }

func newService(server Server, mux *http.ServeMux) *service {
	config := huma.DefaultConfig("TS-ALPS", "1")
	// The page of documentation would load scripts from elsewhere, and links to schemas would clutter every answer.
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = prefix+"/openapi", "", "", nil
	config.RejectUnknownQueryParameters = true // A misspelled filter would otherwise select everything.
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{bearerScheme: {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{bearerScheme: {}}}
	return &service{Server: server, api: humago.New(mux, config)}
}

// schemaName qualifies the types of the packages whose names for them, such as Outcome, are also those of package view.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	qualifiers := map[string]string{"recovery": "Recovery", "trial": "Trial"}
	return qualifiers[path.Base(t.PkgPath())] + huma.DefaultSchemaNamer(t, hint)
}

// route describes an operation.
type route struct {
	id, method, path string
	access           access
	summary          string
}

// answer is a JSON body.
type answer[Body any] struct{ Body Body }

// handle adds an operation that answers with JSON.
func handle[In, Out any](s *service, r route, handler func(context.Context, *In) (Out, error)) {
	huma.Register(s.api, s.operation(r), func(ctx context.Context, in *In) (*answer[Out], error) {
		out, err := handler(ctx, in)
		if err != nil {
			return nil, huma.NewError(statusOf(err), err.Error())
		}
		return &answer[Out]{out}, nil
	})
}

// command adds an operation that changes something. A try that finds its work done, or since overtaken, has succeeded.
func command[In any](s *service, r route, handler func(context.Context, *In) (view.Outcome, error)) {
	handle(s, r, func(ctx context.Context, in *In) (view.Outcome, error) {
		outcome, err := handler(ctx, in)
		if s.overtaken(ctx, err) {
			return view.Outcome{Message: "done", Warning: "the first answer was lost, and things may have changed since"}, nil
		}
		return outcome, err
	})
}

// overtaken reports whether a request was refused although an earlier try of it took effect.
func (s *service) overtaken(ctx context.Context, err error) bool {
	status := statusOf(err)
	return (status == http.StatusNotFound || status == http.StatusConflict) && !s.alone() && s.Store.Repeats(ctx)
}

func (s *service) operation(r route) huma.Operation {
	operation := huma.Operation{
		OperationID: r.id, Method: r.method, Path: prefix + r.path, Summary: r.summary, MaxBodyBytes: maxBodyBytes,
		BodyReadTimeout: bodyTimeout, Middlewares: huma.Middlewares{s.guard(r.access)},
	}
	if r.access == changing {
		operation.Description = "The read-only token is refused."
	}
	return operation
}

func statusOf(err error) int {
	_, elsewhere := errors.AsType[*cluster.NotLeaderError](err)
	switch {
	case elsewhere:
		return http.StatusServiceUnavailable
	case errors.Is(err, errTooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, errCrowded):
		return http.StatusTooManyRequests
	case errors.Is(err, view.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, view.ErrInvalid):
		return http.StatusUnprocessableEntity
	case errors.Is(err, view.ErrConflict), errors.Is(err, raftstore.ErrRepeated):
		return http.StatusConflict
	default:
		return http.StatusInternalServerError
	}
}
