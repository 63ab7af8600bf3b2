package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/tsalps/tsalps/controller/cluster"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline/yaml"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

const (
	// maxSubmissionBytes leaves room for the largest pipeline file, escaped as JSON.
	maxSubmissionBytes = yaml.MaxFileBytes + yaml.MaxFileBytes/2
	// maxModestBytes is for a trial, with its recording and a module, and for a plan of one who may only look.
	maxModestBytes    = 192 << 20
	submissionTimeout = 10 * time.Minute
)

// submitted is the input of an operation that takes a large body, such as a submission. It decodes that
// itself, because checking it against a schema would first build a map for each pipeline.
type submitted[Body any] struct {
	body Body
	err  error
}

// errTooLarge refuses a body that is past its limit.
var errTooLarge = errors.New("too large")

// Resolve implements huma.Resolver.
func (s *submitted[Body]) Resolve(call huma.Context) []error {
	request, out := humago.Unwrap(call)
	s.err = &http.MaxBytesError{}
	limit := int64(maxSubmissionBytes)
	if _, isTrial := any(&s.body).(*cluster.TrialRequest); isTrial || !transport.MayWrite(request) {
		limit = maxModestBytes
	}
	if request.ContentLength <= limit {
		_ = call.SetReadDeadline(time.Now().Add(submissionTimeout)) // Without it, a slow sender only holds its own connection.
		bounded := http.MaxBytesReader(out, request.Body, limit)
		body := json.NewDecoder(bounded)
		body.DisallowUnknownFields()
		if s.err = body.Decode(&s.body); s.err == nil {
			_, s.err = io.Copy(io.Discard, bounded) // Only past the body's end does the server notice that its client has gone.
		}
		_ = call.SetReadDeadline(time.Time{}) // It would end the request while the answer is being worked out.
	}
	kind := strings.ToLower(reflect.TypeFor[Body]().Name())
	if _, tooLarge := errors.AsType[*http.MaxBytesError](s.err); tooLarge {
		s.err = fmt.Errorf("the %s is %w, at over %d MiB: split it, or use a template", kind, errTooLarge, limit>>20)
	} else if s.err != nil && !errors.Is(s.err, errCrowded) {
		s.err = view.Invalid("the body is no %s in JSON: %w", kind, s.err)
	}
	return nil
}

// handleSubmitted is handle for a POST whose input is submitted.
func handleSubmitted[Body, Out any](s *service, r route, method func(context.Context, Body) (Out, error)) {
	handle(s, r, func(ctx context.Context, in *submitted[Body]) (none Out, err error) {
		if in.err != nil {
			return none, in.err
		}
		return method(ctx, in.body)
	})
	description := s.api.OpenAPI()
	schema := description.Components.Schemas.Schema(reflect.TypeFor[Body](), true, "")
	description.Paths[prefix+r.path].Post.RequestBody = &huma.RequestBody{
		Required: true, Content: map[string]*huma.MediaType{"application/json": {Schema: schema}},
	}
}

func (s *service) addSubmitting() {
	handleSubmitted(s, route{"plan", http.MethodPost, "/plan", looking, "Say what an apply would change"}, s.Controller.Plan)
	handleSubmitted(s, route{"apply", http.MethodPost, "/pipelines", changing, "Create or edit pipelines, and prune others"},
		s.apply)
	handleSubmitted(s, route{"trial", http.MethodPost, "/trials", changing, "Measure a harmless copy on spare workers"},
		s.Controller.Trial)
}

func (s *service) apply(ctx context.Context, submission cluster.Submission) ([]cluster.Change, error) {
	changes, err := s.Controller.Apply(ctx, submission)
	if s.overtaken(ctx, err) {
		return nil, fmt.Errorf("%w, and another has changed the pipeline since: tsalps plan shows how", raftstore.ErrRepeated)
	}
	return changes, err
}
