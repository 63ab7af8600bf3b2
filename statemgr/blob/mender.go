package blob

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	mendInterval = time.Second
	mendPatience = 2 * time.Second
	// namesPerInterval spaces the rounds out when there are very many blobs, to bound the cost of listing them.
	namesPerInterval = 5000
	// tombstoneLifetime outlasts a write that was on its way when its blob was deleted.
	tombstoneLifetime = 30 * time.Second
)

// mender keeps a Server in step with the others. It deletes a blob only on the
// word of a tombstone, never because others lack it: they may be new, or have lost a disk.
type mender struct {
	local   *Server
	cluster *replicated
	// buried says when each local tombstone was first seen.
	buried map[string]time.Time
	// absent has, for each server that does not answer, the names that existed when it fell
	// silent. Only their tombstones wait for it, so a long absence costs no more than a short one.
	absent map[string]map[string]bool
}

func newMender(local *Server, cluster *replicated) *mender {
	return &mender{local: local, cluster: cluster}
}

func (m *mender) run(ctx context.Context, log *slog.Logger) {
	scrubber := scrubber{mender: m, log: log}
	for failing := false; ; {
		err := scrubber.scrub(ctx, time.Now())
		names, behind := m.mend(ctx, time.Now())
		if err = cmp.Or(behind, err); err != nil && !failing && ctx.Err() == nil {
			log.Warn("cannot catch up with the other servers' checkpoints", "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return
		case <-time.After(mendInterval * time.Duration(1+names/namesPerInterval)):
		}
	}
}

// mend does one round, and returns how many names it went through.
func (m *mender) mend(ctx context.Context, now time.Time) (int, error) {
	servers := m.cluster.servers()
	if len(servers) == 0 {
		return 0, nil
	}
	found := m.cluster.survey(ctx, servers, "", mendPatience)
	own, err := m.local.inventory(ctx, "")
	if err != nil {
		return 0, err
	}
	include(found.held, own.Blobs)
	include(found.deleted, own.Tombstones)
	m.noteAbsent(servers, found)

	var work errgroup.Group
	work.SetLimit(parallelism)
	for name := range found.held {
		switch _, here := slices.BinarySearch(own.Blobs, name); {
		case here && found.deleted[name]:
			work.Go(func() error { return m.local.drop(ctx, name) })
		case !here && !found.deleted[name]:
			work.Go(func() error { return m.copy(ctx, name) })
		}
	}
	if err = work.Wait(); err == nil && !own.CaughtUp && found.isComplete(servers) {
		err = os.WriteFile(m.local.caughtUp, nil, 0o600)
	}
	return len(found.held) + len(found.deleted), errors.Join(err, m.expire(ctx, own.Tombstones, found, now))
}

// isComplete reports whether the census has every blob that a majority ever took.
func (c census) isComplete(servers []string) bool {
	var caughtUp int
	for _, held := range c.answered {
		if held.CaughtUp {
			caughtUp++
		}
	}
	return len(c.answered) == len(servers) || caughtUp > len(servers)-majority(servers)
}

func (m *mender) noteAbsent(servers []string, found census) {
	absent := map[string]map[string]bool{}
	for _, server := range servers {
		if _, answered := found.answered[server]; answered {
			continue
		}
		if absent[server] = m.absent[server]; absent[server] == nil {
			absent[server] = maps.Clone(found.held)
			maps.Copy(absent[server], found.deleted)
		}
	}
	m.absent = absent
}

func (m *mender) copy(ctx context.Context, name string) error {
	if _, arriving := m.local.arriving.Load(name); arriving || exists(m.local.blobs.path(name)) {
		return nil
	}
	return m.fetch(ctx, name)
}

// fetch keeps a sound copy from any server.
func (m *mender) fetch(ctx context.Context, name string) error {
	data, err := m.cluster.Get(ctx, name, nil)
	if err == nil {
		err = m.local.keep(ctx, name, io.MultiReader(bytes.NewReader(data), bytes.NewReader(sealOf(data))))
	}
	return unlessMissing(err) // deleted since the survey
}

// expire removes the tombstones that no server has a use for.
func (m *mender) expire(ctx context.Context, tombstones []string, found census, now time.Time) (err error) {
	buried := map[string]time.Time{}
	for _, name := range tombstones {
		since := cmp.Or(m.buried[name], now)
		if now.Sub(since) < tombstoneLifetime || found.held[name] || m.awaited(name) {
			buried[name] = since
		} else {
			err = cmp.Or(m.local.tombstones.Delete(ctx, name), err)
		}
	}
	m.buried = buried
	return err
}

// awaited reports whether an absent server may hold the blob.
func (m *mender) awaited(name string) bool {
	for _, names := range m.absent {
		if names[name] {
			return true
		}
	}
	return false
}
