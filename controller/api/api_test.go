package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/controller/cluster"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func closeLater(t *testing.T, closer io.Closer) {
	t.Helper()
	t.Cleanup(func() { must(0, closer.Close())(t) })
}

// startServers returns the addresses of a cluster with no workers. The first leads.
func startServers(t *testing.T, secret transport.Secret, names ...string) (addresses []string) {
	t.Helper()
	log, blobs := slog.New(slog.DiscardHandler), t.TempDir()
	for _, name := range names {
		node := must(transport.Listen(transport.Config{Address: "127.0.0.1:0", Secret: secret}))(t)
		closeLater(t, node)
		store := must(raftstore.OpenMember(raftstore.Config{Name: name, Node: node, Joining: addresses != nil}))(t)
		closeLater(t, store)
		control := must(cluster.Start(cluster.Config{Node: node, Store: store, StoreURL: blobs, Log: log}))(t)
		t.Cleanup(control.Close)
		node.HandleHTTP(http.NotFoundHandler(), Handler(Server{Node: node, Store: store, Controller: control, Log: log}))
		must(0, control.Join(t.Context(), addresses))(t)
		addresses = append(addresses, node.Address())
	}
	return addresses
}

func copying(from string) cluster.Submission {
	return cluster.Submission{Pipelines: []pipeline.Definition{{
		Name: "copy", File: "copy.yaml", Directory: "/", Text: "steps: [{read: {url: " + from + "}}, {write: {url: out}}]",
	}}}
}

func refusedWith(err error) int {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Status
	}
	return 0
}

func TestTheReadOnlyTokenOnlyLooksInEveryDescribedOperation(t *testing.T) {
	secret := transport.NewSecret()
	follower := startServers(t, secret, "s1", "s2")[1:]
	reader := must(NewClient(follower, secret.ReadOnly()))(t)
	description := must(call[struct {
		Paths map[string]map[string]struct{ OperationID string }
	}](t.Context(), reader, get("/openapi.json"), nil))(t)

	looks := map[string]bool{
		"plan": true, "list": true, "status": true, "explain": true, "rejects": true, "leader": true, "members": true,
		"history": true, "caller": true, "timeline": true, "recent-rejects": true, "topology": true, "sample": true,
		"overview": true,
	}
	for path, operations := range description.Paths {
		for method, operation := range operations {
			sent := request{method: strings.ToUpper(method), path: strings.NewReplacer(prefix, "", "{name}", "copy").Replace(path)}
			if err := reader.insist(t.Context(), sent); (refusedWith(err) == http.StatusForbidden) == looks[operation.OperationID] {
				t.Errorf("%s: %v", operation.OperationID, err)
			}
			delete(looks, operation.OperationID)
		}
	}
	if len(looks) > 0 {
		t.Errorf("the description lacks %v", looks)
	}
}

func TestASecondTryUndoesNothing(t *testing.T) {
	secret, ctx := transport.NewSecret(), t.Context()
	client := must(NewClient(startServers(t, secret, "s1", "s2")[1:], secret))(t)
	apply, stop := change(http.MethodPost, "/pipelines"), change(http.MethodPost, "/pipelines/copy/stop")
	remove := change(http.MethodDelete, "/pipelines/copy")

	must(call[[]cluster.Change](ctx, client, apply, copying("a")))(t)
	must(call[[]cluster.Change](ctx, client, apply, copying("a")))(t)
	must(call[view.Outcome](ctx, client, stop, nil))(t)
	must(client.Apply(ctx, copying("b")))(t)
	must(client.Start(ctx, "copy"))(t)
	if _, err := call[[]cluster.Change](ctx, client, apply, copying("a")); refusedWith(err) != http.StatusConflict {
		t.Errorf("an overtaken apply gives %v", err)
	}
	must(call[view.Outcome](ctx, client, stop, nil))(t)
	if status := must(client.Status(ctx, "copy"))(t); status.Revision != 2 || status.State != raftstore.Pending {
		t.Errorf("the pipeline is %+v", status.Summary)
	}

	must(call[view.Outcome](ctx, client, remove, nil))(t)
	must(call[view.Outcome](ctx, client, remove, nil))(t)
	must(client.Apply(ctx, copying("c")))(t)
	must(call[view.Outcome](ctx, client, remove, nil))(t)
	must(client.Status(ctx, "copy"))(t)
}

func TestBadRequests(t *testing.T) {
	secret := transport.NewSecret()
	client := must(NewClient(startServers(t, secret, "s1", "s2")[1:], secret))(t)
	for _, bad := range []struct {
		path   string
		body   any
		status int
	}{
		{"/freeze", view.Expiry{For: strings.Repeat("a", maxBodyBytes)}, http.StatusRequestEntityTooLarge},
		{"/plan", json.RawMessage(`{"discard": true}`), http.StatusUnprocessableEntity},
		{"/stop?selector=%20", nil, http.StatusUnprocessableEntity},
		{"/stop?selector=site=north", nil, http.StatusNotFound},
		{"/stop?selector=site=north&prefx=a", nil, http.StatusUnprocessableEntity},
		{"/plan", copying("["), http.StatusUnprocessableEntity},
		{"/pipelines", json.RawMessage(`{"pipelines": 7}`), http.StatusUnprocessableEntity},
		{"/pipelines/copy/rescale", view.Rescaling{Step: "read", Tasks: -1}, http.StatusUnprocessableEntity},
		{"/pipelines/copy/rescale", view.Rescaling{Step: "read", Tasks: 1}, http.StatusNotFound},
		{"/restore", "no backup", http.StatusUnprocessableEntity},
	} {
		if _, err := call[any](t.Context(), client, change(http.MethodPost, bad.path), bad.body); refusedWith(err) != bad.status {
			t.Errorf("%s: want %d, got %d: %v", bad.path, bad.status, refusedWith(err), err)
		}
	}
}

func TestTheClientPassesOverASilentServer(t *testing.T) {
	secret := transport.NewSecret()
	silent := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	closeLater(t, silent)
	client := must(NewClient(append([]string{silent.Addr().String()}, startServers(t, secret, "s1")...), secret))(t)
	if members := must(client.Members(t.Context()))(t); members.Leader != "s1" {
		t.Errorf("the members are %+v", members)
	}
}

func TestADownloadThatBreaksIsNeitherWholeNorRepeated(t *testing.T) {
	secret := transport.NewSecret()
	node := must(transport.Listen(transport.Config{Address: "127.0.0.1:0", Secret: secret}))(t)
	closeLater(t, node)
	mux := http.NewServeMux()
	mux.HandleFunc(prefix+leaderPath, func(http.ResponseWriter, *http.Request) {})
	part := bytes.Repeat([]byte("a"), 1<<20)
	download(newService(Server{Store: loneStore(t), Log: slog.New(slog.DiscardHandler)}, mux),
		route{"backup", http.MethodGet, "/backup", local, ""}, archiveType,
		func(_ context.Context, _ *struct{}, out io.Writer) error {
			_, err := out.Write(part)
			return errors.Join(err, errors.New("the store failed"))
		})
	node.HandleHTTP(nil, mux)

	var received bytes.Buffer
	err := must(NewClient([]string{node.Address()}, secret))(t).Backup(t.Context(), &received)
	if err == nil || !strings.Contains(err.Error(), "cut short") || received.Len() > len(part) {
		t.Errorf("got %d bytes and %v", received.Len(), err)
	}
}

func loneStore(t *testing.T) *raftstore.Store {
	t.Helper()
	store := must(raftstore.Open(""))(t)
	closeLater(t, store)
	return store
}
