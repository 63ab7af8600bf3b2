package blob

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/transport"
)

const (
	// stragglerTime is how long a write goes on after a majority has it. A server that is slower catches up later.
	stragglerTime = 2 * time.Second
	// readPatience is how long a reader waits for the other servers after a majority has answered.
	readPatience = 200 * time.Millisecond
)

// replicated is a Store with a copy of each blob on each Server.
type replicated struct {
	remote
	servers func() []string
	// favourite holds the address of the server that last gave a blob.
	favourite atomic.Value
}

// OnServers returns the store on the servers' own disks, where each of them runs Serve.
// servers gives their addresses of the moment. Keep the store, since it keeps connections.
func OnServers(node *transport.Node, servers func() []string) Store {
	return newReplicated(node, servers)
}

func newReplicated(node *transport.Node, servers func() []string) *replicated {
	r := &replicated{remote: newRemote(node), servers: servers}
	r.favourite.Store(node.Address())
	return r
}

func (r *replicated) Put(ctx context.Context, name string, data []byte) error {
	if len(data)+sealBytes > maxBlobBytes {
		return fmt.Errorf("%s has %d bytes, which is over the limit of %d", name, len(data), maxBlobBytes-sealBytes)
	}
	// Being a copy, the sealed blob can still go to a slow server once the caller has its data back.
	return r.change(ctx, http.MethodPut, name, seal(data))
}

func (r *replicated) Delete(ctx context.Context, name string) error {
	return r.change(ctx, http.MethodDelete, name, nil)
}

// change asks all servers, and waits for a majority.
func (r *replicated) change(ctx context.Context, method, name string, body []byte) error {
	if err := checkName(name); err != nil {
		return err
	}
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer func() { time.AfterFunc(stragglerTime, cancel) }()
	servers := r.servers()
	replies := askAll(servers, func(server string) ([]byte, error) {
		return r.exchange(lingering, method, server, blobPath(name), body, nil)
	})
	var done int
	var failures []error
	for done < majority(servers) {
		if len(servers)-len(failures) < majority(servers) || ctx.Err() != nil {
			return fmt.Errorf("%s %s: %w", strings.ToLower(method), name, noMajority(servers, append(failures, ctx.Err())))
		}
		select {
		case reply := <-replies:
			if reply.err != nil {
				failures = append(failures, reply.err)
			} else {
				done++
			}
		case <-ctx.Done():
		}
	}
	return nil
}

func (r *replicated) List(ctx context.Context, prefix string) ([]string, error) {
	servers := r.servers()
	found := r.survey(ctx, servers, prefix, readPatience)
	if len(found.answered) < majority(servers) {
		return nil, fmt.Errorf("list %q: %w", prefix, noMajority(servers, found.failures))
	}
	maps.DeleteFunc(found.held, func(name string, _ bool) bool { return found.deleted[name] })
	return slices.Sorted(maps.Keys(found.held)), nil
}

// census sums up the inventories of the servers that answered.
type census struct {
	answered      map[string]inventory
	held, deleted map[string]bool
	failures      []error
}

// survey asks all servers. Once a majority has answered, it waits for the others only as long as patience.
func (r *replicated) survey(ctx context.Context, servers []string, prefix string, patience time.Duration) census {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	replies := askAll(servers, func(server string) (inventory, error) { return r.inventory(ctx, server, prefix) })
	found := census{answered: map[string]inventory{}, held: map[string]bool{}, deleted: map[string]bool{}}
	for range servers {
		reply := <-replies
		if reply.err != nil {
			found.failures = append(found.failures, reply.err)
			continue
		}
		found.answered[reply.server] = reply.value
		include(found.held, reply.value.Blobs)
		include(found.deleted, reply.value.Tombstones)
		if len(found.answered) == majority(servers) {
			time.AfterFunc(patience, cancel)
		}
	}
	return found
}

func include(set map[string]bool, names []string) {
	for _, name := range names {
		set[name] = true
	}
}

type reply[T any] struct {
	server string
	value  T
	err    error
}

// askAll gives one reply for each server, as they come. They need not be read.
func askAll[T any](servers []string, ask func(server string) (T, error)) <-chan reply[T] {
	replies := make(chan reply[T], len(servers))
	for _, server := range servers {
		go func() {
			value, err := ask(server)
			replies <- reply[T]{server, value, err}
		}()
	}
	return replies
}

func majority(servers []string) int { return len(servers)/2 + 1 }

func noMajority(servers []string, failures []error) error {
	if len(servers) == 0 {
		return fmt.Errorf("%w the store: no server is known yet", transport.ErrUnreachable)
	}
	return fmt.Errorf("the store needs %d of %d servers: %w", majority(servers), len(servers), inOneLine(failures))
}

// inOneLine is errors.Join for messages that end up in a table or a log.
func inOneLine(failures []error) (all error) {
	for _, failure := range failures {
		if all == nil {
			all = failure
		} else if failure != nil {
			all = fmt.Errorf("%w; %w", all, failure)
		}
	}
	return all
}
