package api

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/tsalps/tsalps/transport"
)

// Error is a failure that another server would not mend, or the cluster's word that it has no leader.
type Error struct {
	Status  int    `json:"status" doc:"That of HTTP, or 0 for an answer that was cut short"`
	Message string `json:"detail"`
}

func (e *Error) Error() string { return e.Message }

// request is what every try of a call sends.
type request struct {
	method, path string
	// key is set if it changes something, and lets the cluster tell a second try from a second request.
	key       string
	body      io.ReaderAt
	size      int64
	mediaType string
	// receive reads the answer, unless it is nil.
	receive func(io.Reader) error
}

func get(path string) request { return request{method: http.MethodGet, path: path} }

func change(method, path string) request {
	return request{method: method, path: path, key: rand.Text()}
}

// send makes one try.
func (c *Client) send(ctx context.Context, server string, sent request) error {
	outgoing, err := http.NewRequestWithContext(ctx, sent.method, "https://"+server+prefix+sent.path, nil)
	if err != nil {
		return err
	}
	if sent.size > 0 {
		outgoing.Body, outgoing.ContentLength = io.NopCloser(io.NewSectionReader(sent.body, 0, sent.size)), sent.size
		outgoing.Header.Set("Content-Type", sent.mediaType)
	}
	if sent.key != "" {
		outgoing.Header.Set(keyHeader, sent.key)
	}
	response, err := c.web.RoundTrip(outgoing)
	if errors.Is(err, transport.ErrUnreachable) {
		return err
	}
	if err != nil {
		return fmt.Errorf("no answer from %s: %w", server, err)
	}
	defer response.Body.Close() //nolint:errcheck // It is only read.
	switch {
	case response.StatusCode != http.StatusOK:
		refusal := &Error{Status: response.StatusCode, Message: server + " answered " + response.Status}
		_ = json.NewDecoder(response.Body).Decode(refusal) // The status will do for an answer that is not the API's.
		return refusal
	case sent.receive != nil:
		return sent.receive(response.Body)
	default:
		_, err := io.Copy(io.Discard, response.Body)
		return err
	}
}
