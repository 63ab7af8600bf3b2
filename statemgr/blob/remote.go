package blob

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/tsalps/tsalps/transport"
)

const (
	// protocol is HTTP on streams of its own, so that a blob holds up no call and no other blob.
	protocol = "tsalps-blob/1"
	// answerTimeout is how long a server may take to begin its answer, and transferTimeout to end it.
	answerTimeout   = 15 * time.Second
	transferTimeout = 2 * time.Minute
	// Requests beyond mostConnections wait. Each would cost a handshake, and its syncs would hold up those of the Raft log.
	mostConnections = 32
)

// What a server that lacks a blob may know about it.
var (
	errDeleted    = fmt.Errorf("it has been deleted: %w", fs.ErrNotExist)
	errCatchingUp = fmt.Errorf("the server is new, and may not have it yet: %w", fs.ErrNotExist)
)

// inventory is what one server holds.
type inventory struct {
	Blobs, Tombstones []string
	CaughtUp          bool
}

// remote speaks to one Server at a time.
type remote struct{ client *http.Client }

func newRemote(node *transport.Node) remote {
	return remote{&http.Client{Timeout: transferTimeout, Transport: &http.Transport{
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			return node.Dial(ctx, address, protocol)
		},
		MaxConnsPerHost:       mostConnections,
		MaxIdleConnsPerHost:   mostConnections,
		IdleConnTimeout:       time.Minute,
		ResponseHeaderTimeout: answerTimeout,
	}}}
}

// exchange returns the body of the answer. It calls progress, which may be nil, as that arrives.
func (r remote) exchange(ctx context.Context, method, server, path string, body []byte, progress func()) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+server+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	// This lets net/http try again when a kept connection turns out to be that of a server since restarted.
	request.Header["Idempotency-Key"] = nil
	response, err := r.client.Do(request)
	if err != nil {
		return nil, unreachable(server, errors.Unwrap(err))
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := readSized(watched{response.Body, progress}, response.ContentLength)
	switch {
	case err != nil:
		return nil, unreachable(server, err)
	case response.StatusCode == http.StatusOK:
		return answer, nil
	case response.StatusCode == http.StatusNotFound:
		return nil, fs.ErrNotExist
	case response.StatusCode == http.StatusGone:
		return nil, errDeleted
	case response.StatusCode == http.StatusTooEarly:
		return nil, errCatchingUp
	}
	return nil, fmt.Errorf("%s: %s", server, bytes.TrimSpace(answer))
}

func unreachable(server string, cause error) error {
	if errors.Is(cause, transport.ErrUnreachable) {
		return cause
	}
	return fmt.Errorf("%w %s: %w", transport.ErrUnreachable, server, cause)
}

func (r remote) inventory(ctx context.Context, server, prefix string) (held inventory, err error) {
	answer, err := r.exchange(ctx, http.MethodGet, server, "/inventory?prefix="+url.QueryEscape(prefix), nil, nil)
	if err == nil {
		err = json.Unmarshal(answer, &held)
	}
	return held, err
}

func blobPath(name string) string { return "/blobs/" + name }

type watched struct {
	io.Reader
	progress func()
}

func (w watched) Read(p []byte) (int, error) {
	if w.progress != nil {
		w.progress()
	}
	return w.Reader.Read(p)
}
