package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/tsalps/tsalps/controller/cluster"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

const (
	// maxSubmissionBytes leaves room for the largest pipeline file, escaped as JSON.
	maxSubmissionBytes = pipeline.MaxFileBytes + pipeline.MaxFileBytes/2
	submissionTimeout  = 10 * time.Minute
)

// submitted is the input of an operation that takes a submission. It decodes that
// itself, because checking it against a schema would first build a map for each pipeline.
type submitted struct {
	submission cluster.Submission
	err        error
}

// errTooLarge refuses a body that is past its limit.
var errTooLarge = errors.New("too large")

// Resolve implements huma.Resolver.
func (s *submitted) Resolve(call huma.Context) []error {
	request, out := humago.Unwrap(call)
	s.err = &http.MaxBytesError{}
	if request.ContentLength <= maxSubmissionBytes {
		_ = call.SetReadDeadline(time.Now().Add(submissionTimeout)) // Without it, a slow sender only holds its own connection.
		body := json.NewDecoder(http.MaxBytesReader(out, request.Body, maxSubmissionBytes))
		body.DisallowUnknownFields()
		s.err = body.Decode(&s.submission)
		_ = call.SetReadDeadline(time.Time{}) // It would end the request while the answer is being worked out.
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](s.err); tooLarge {
		s.err = fmt.Errorf("the submission is %w, at over %d MiB: split it, or use a template", errTooLarge, maxSubmissionBytes>>20)
	} else if s.err != nil {
		s.err = view.Invalid("the body is no submission: %w", s.err)
	}
	return nil
}

func bySubmission(
	method func(context.Context, cluster.Submission) ([]cluster.Change, error),
) func(context.Context, *submitted) ([]cluster.Change, error) {
	return func(ctx context.Context, in *submitted) ([]cluster.Change, error) {
		if in.err != nil {
			return nil, in.err
		}
		return method(ctx, in.submission)
	}
}

func (s *service) addSubmitting() {
	plan := route{"plan", http.MethodPost, "/plan", looking, "Say what an apply would change"}
	apply := route{"apply", http.MethodPost, "/pipelines", changing, "Create or edit pipelines, and prune others"}
	handle(s, plan, bySubmission(s.Controller.Plan))
	handle(s, apply, bySubmission(s.apply))
	description := s.api.OpenAPI()
	schema := description.Components.Schemas.Schema(reflect.TypeFor[cluster.Submission](), true, "")
	for _, r := range []route{plan, apply} {
		description.Paths[prefix+r.path].Post.RequestBody = &huma.RequestBody{
			Required: true, Content: map[string]*huma.MediaType{"application/json": {Schema: schema}},
		}
	}
}

func (s *service) apply(ctx context.Context, submission cluster.Submission) ([]cluster.Change, error) {
	changes, err := s.Controller.Apply(ctx, submission)
	if s.overtaken(ctx, err) {
		return nil, fmt.Errorf("%w, and another has changed the pipeline since: tsalps plan shows how", raftstore.ErrRepeated)
	}
	return changes, err
}
