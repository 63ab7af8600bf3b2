package api

import (
	"errors"
	"io"
	"sync/atomic"
)

// errCrowded refuses a body that would be taken if it came alone.
var errCrowded = errors.New("the server is taking in other large requests: try again when those are done")

// intake bounds the bodies of all requests that are under way, to what the largest may have alone.
// It counts what has come and not what is announced, so a slow sender keeps nobody out.
type intake struct{ bytes atomic.Int64 }

// meter counts a body until it is closed.
func (i *intake) meter(body io.Reader) io.ReadCloser { return &meteredBody{body: body, all: i} }

type meteredBody struct {
	body io.Reader
	all  *intake
	own  int64
}

func (m *meteredBody) Read(p []byte) (int, error) {
	n, err := m.body.Read(p)
	m.own += int64(n)
	if all := m.all.bytes.Add(int64(n)); all > maxSubmissionBytes && all > m.own {
		return 0, errCrowded
	}
	return n, err
}

func (m *meteredBody) Close() error {
	m.all.bytes.Add(-m.own)
	m.own = 0
	return nil
}
