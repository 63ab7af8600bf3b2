package blob

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/tsalps/tsalps/transport"
)

// Server is one server's part of the store that OnServers returns.
type Server struct {
	blobs directory
	// tombstones has an empty file for each blob deleted lately, so that a copy elsewhere is dropped and not spread.
	tombstones directory
	// caughtUp is a file that exists once the server has fetched what was stored before it joined.
	caughtUp string
	// arriving holds the names of the blobs that are being written.
	arriving sync.Map

	web  http.Server
	stop func()
}

// Serve keeps blobs in path, which is its alone, and keeps them in step with those of
// the other servers. servers gives the addresses of all, this one included, or none before it has joined.
func Serve(node *transport.Node, path string, servers func() []string, log *slog.Logger) (*Server, error) {
	s, err := serve(node, path)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { newMender(s, newReplicated(node, servers)).run(ctx, log) })
	s.stop = func() {
		cancel()
		running.Wait()
	}
	return s, nil
}

func serve(node *transport.Node, path string) (*Server, error) {
	s := &Server{
		blobs:      directory(filepath.Join(path, "blobs")),
		tombstones: directory(filepath.Join(path, "deleted")),
		caughtUp:   filepath.Join(path, "caught-up"),
	}
	if err := errors.Join(s.blobs.prepare(0), s.tombstones.prepare(0)); err != nil {
		return nil, err
	}
	routes := http.NewServeMux()
	routes.Handle("GET /inventory", handler(s.sendInventory))
	routes.Handle("GET /blobs/{name...}", handler(s.send))
	routes.Handle("PUT /blobs/{name...}", handler(func(_ http.ResponseWriter, r *http.Request) error {
		return s.keep(r.Context(), r.PathValue("name"), r.Body)
	}))
	routes.Handle("DELETE /blobs/{name...}", handler(func(_ http.ResponseWriter, r *http.Request) error {
		return s.drop(r.Context(), r.PathValue("name"))
	}))
	s.web = http.Server{Handler: routes, ReadTimeout: transferTimeout, WriteTimeout: transferTimeout}
	listener := node.Listener(protocol)
	go func() { _ = s.web.Serve(listener) }() // ends only with Close or the node
	return s, nil
}

// Close stops serving and catching up.
func (s *Server) Close() error {
	s.stop()
	return s.web.Close()
}

// keep writes the blob and then looks for a tombstone, and drop does the reverse. So if they race, the blob goes.
func (s *Server) keep(ctx context.Context, name string, sealed io.Reader) error {
	s.arriving.Store(name, nil)
	defer s.arriving.Delete(name)
	if err := s.blobs.write(name, sealed); err != nil {
		return err
	}
	if exists(s.tombstones.path(name)) {
		return errors.Join(errDeleted, s.blobs.Delete(ctx, name))
	}
	return nil
}

func (s *Server) drop(ctx context.Context, name string) error {
	if err := s.tombstones.Put(ctx, name, nil); err != nil {
		// On a full disk, only deleting makes room for the tombstone.
		return errors.Join(s.blobs.Delete(ctx, name), s.tombstones.Put(ctx, name, nil))
	}
	return s.blobs.Delete(ctx, name)
}

func (s *Server) send(out http.ResponseWriter, request *http.Request) error {
	name := request.PathValue("name")
	if err := checkName(name); err != nil {
		return err
	}
	if exists(s.tombstones.path(name)) {
		return errDeleted
	}
	lacking := http.StatusTooEarly
	if exists(s.caughtUp) {
		lacking = http.StatusNotFound
	}
	file, err := os.Open(s.blobs.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		out.WriteHeader(lacking)
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err == nil {
		respond(out, file, info.Size())
	}
	return err
}

func (s *Server) inventory(ctx context.Context, prefix string) (inventory, error) {
	caughtUp := exists(s.caughtUp)
	blobs, blobsErr := s.blobs.List(ctx, prefix)
	tombstones, err := s.tombstones.List(ctx, prefix)
	return inventory{blobs, tombstones, caughtUp}, errors.Join(blobsErr, err)
}

func (s *Server) sendInventory(out http.ResponseWriter, request *http.Request) error {
	held, err := s.inventory(request.Context(), request.URL.Query().Get("prefix"))
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(held)
	if err == nil {
		respond(out, bytes.NewReader(encoded), int64(len(encoded)))
	}
	return err
}

func respond(out http.ResponseWriter, body io.Reader, size int64) {
	out.Header().Set("Content-Length", strconv.FormatInt(size, 10))
	_, _ = io.Copy(out, body) // the client finds that the body is short
}

// handler answers with the error that it returns.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(out http.ResponseWriter, request *http.Request) {
	if err := h(out, request); errors.Is(err, errDeleted) {
		out.WriteHeader(http.StatusGone)
	} else if err != nil {
		http.Error(out, err.Error(), http.StatusInternalServerError)
	}
}
