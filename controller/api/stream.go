package api

import (
	"context"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
)

const (
	linesType   = "application/x-ndjson"
	archiveType = "application/gzip"
)

// download adds an operation whose answer is too large to hold.
func download[In any](s *service, r route, mediaType string, write func(context.Context, *In, io.Writer) error) {
	operation := s.operation(r)
	operation.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: binary(mediaType)}}
	huma.Register(s.api, operation, func(ctx context.Context, in *In) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(call huma.Context) {
			call.SetHeader("Content-Type", mediaType)
			out := &countingWriter{Writer: call.BodyWriter()}
			switch err := write(ctx, in, out); {
			case err == nil:
			case out.written == 0:
				s.refuse(call, statusOf(err), err.Error())
			default:
				s.Log.Warn("an answer was cut short", "request", r.id, "error", err)
				// The status has been sent. Only a broken connection keeps a part from being taken for the whole.
				panic(http.ErrAbortHandler)
			}
		}}, nil
	})
}

// upload is the input of an operation whose body is too large to hold.
type upload struct{ body io.Reader }

// Resolve implements huma.Resolver.
func (u *upload) Resolve(call huma.Context) []error {
	u.body = call.BodyReader()
	return nil
}

func binary(mediaType string) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{mediaType: {}}
}

type countingWriter struct {
	io.Writer
	written int
}

func (w *countingWriter) Write(data []byte) (int, error) {
	w.written += len(data)
	return w.Writer.Write(data)
}
