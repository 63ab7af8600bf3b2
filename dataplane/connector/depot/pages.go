package depot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/dataplane/connector"
)

const (
	// A depot is full when its pages take mostBacklogBytes of disk, or hold so many pieces that listing those takes 200 MiB.
	mostBacklogBytes = 4 << 30
	mostPieces       = 4 << 20
	// looseBytes of rows in memory become a page at once, and cacheBytes of pages stay in memory.
	looseBytes, cacheBytes = 8 << 20, 32 << 20
)

var errDamaged = errors.New("its checksum is wrong")

// blobs is the part of a blob.Store that keeps pages.
type blobs interface {
	Put(ctx context.Context, name string, data []byte) error
	Get(ctx context.Context, name string, check func([]byte) error) ([]byte, error)
	Delete(ctx context.Context, name string) error
}

// pageID is what a checkpoint knows of a blob.
type pageID struct {
	Name     string
	Checksum uint64
	Size     int
}

// page is a blob that never changes. It holds the pieces of many lanes, or a part of the index.
type page struct {
	pageID
	// data is nil unless the page is yet to be stored, or is in the cache.
	data []byte
	// live is the size of its pieces that still wait, and born the stretch in which it was made.
	live int
	born uint32
	// loading lets one turn read it for all.
	loading sync.Mutex
}

// pageStore keeps the pages.
type pageStore struct {
	blobs blobs
	// The name of a page is prefix, the attempt and a number.
	prefix  string
	attempt uint64
	count   int
	// all the pages hold rows, the oldest first. They take so many bytes, for so many pieces.
	all           []*page
	bytes, pieces int
	// bound is mostBacklogBytes, and filled when that was reached.
	bound      int
	filled     time.Time
	looseBytes int
	// fresh pages are yet to be stored, and sealed ones by the next Sync. cached ones have been.
	fresh, sealed, cached []*page
	// spent pages are in no later checkpoint, and doomed ones not in the sealed one either.
	spent, doomed []*page
	swept         bool
}

func newPageStore(options Options, resume connector.Resume) pageStore {
	s := pageStore{
		blobs: options.Store, prefix: resume.Pipeline + "/depot-" + options.Name + "-", attempt: resume.Attempt,
		bound: mostBacklogBytes,
	}
	if options.Store == nil {
		s.blobs = new(scratch)
	}
	return s
}

func (s *pageStore) newPage(data []byte) *page {
	s.count++
	p := &page{pageID: pageID{fmt.Sprintf("%s%d-%d", s.prefix, s.attempt, s.count), xxh3.Hash(data), len(data)}, data: data}
	s.fresh = append(s.fresh, p)
	return p
}

// adopt takes on a page of rows.
func (s *pageStore) adopt(p *page) { s.all, s.bytes = append(s.all, p), s.bytes+p.Size }

// forget takes note of a piece that has left its lane.
func (s *pageStore) forget(gone piece) {
	p := gone.page
	if p == nil {
		s.looseBytes -= int(gone.size)
		return
	}
	if p.live, s.pieces = p.live-int(gone.size), s.pieces-1; p.live == 0 {
		isIt := func(other *page) bool { return other == p }
		s.all, s.cached = slices.DeleteFunc(s.all, isIt), slices.DeleteFunc(s.cached, isIt)
		s.spent, s.bytes = append(s.spent, p), s.bytes-p.Size
	}
}

func (s *pageStore) seal() {
	s.sealed, s.doomed, s.fresh, s.spent = append(s.sealed, s.fresh...), append(s.doomed, s.spent...), nil, nil
}

// cache lets a stored page keep its data for a while.
func (s *pageStore) cache(p *page) {
	if p.live == 0 {
		p.data = nil
		return
	}
	s.cached = append(s.cached, p)
	for i, size := len(s.cached)-1, 0; i >= 0; i-- {
		if size += s.cached[i].Size; size > cacheBytes && i < len(s.cached)-1 {
			s.cached[i].data, s.cached = nil, slices.Delete(s.cached, i, i+1)
		}
	}
}

// gauge notes whether the backlog is at its bound.
func (d *Depot) gauge() {
	if full := d.pages.bytes >= d.pages.bound || d.pages.pieces >= mostPieces; !d.full.Swap(full) && full {
		d.pages.filled = time.Now()
	}
}

// spill stores the loose rows if they are too many.
func (d *Depot) spill() error {
	if d.pages.looseBytes < looseBytes {
		return nil
	}
	d.pack()
	return d.store(&d.pages.fresh)
}

// store puts a list of pages in the store.
func (d *Depot) store(list *[]*page) error {
	pages := *list
	*list = nil
	for _, p := range pages {
		put := func() error { return d.pages.blobs.Put(d.ctx, p.Name, p.data) }
		if err := d.unlocked(func() error { return d.options.Insist(put) }); err != nil {
			return fmt.Errorf("cannot keep the rows that wait for their destinations: %w", err)
		}
		d.pages.cache(p)
	}
	if !d.resumable() {
		d.discard()
	}
	return nil
}

func (d *Depot) load(id pageID) ([]byte, error) {
	data, err := d.pages.blobs.Get(d.job, id.Name, func(data []byte) error {
		if xxh3.Hash(data) != id.Checksum {
			return errDamaged
		}
		return nil
	})
	switch {
	case errors.Is(err, errDamaged) || errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s holds rows that wait for their destinations: %w; put back a good copy", id.Name, err)
	case err != nil:
		return nil, &connector.Postponement{Cause: fmt.Errorf("the checkpoint store, where its rows wait: %w", err)}
	}
	return data, nil
}

// read returns the frames of a piece. The caller does not hold the lock.
func (d *Depot) read(of piece) ([]byte, error) {
	p := of.page
	if p == nil {
		return of.loose, nil
	}
	p.loading.Lock()
	defer p.loading.Unlock()
	d.lock.Lock()
	defer d.lock.Unlock()
	data := p.data
	if data == nil {
		if err := d.unlocked(func() (err error) { data, err = d.load(p.pageID); return err }); err != nil {
			return nil, err
		}
		p.data = data
		d.pages.cache(p)
	}
	if end := int(of.offset) + int(of.size); end <= len(data) && isWhole(data[of.offset:end]) {
		return data[of.offset:end:end], nil
	}
	return nil, fmt.Errorf("%s does not hold the rows that the checkpoint lists in it; restore a backup", p.Name)
}

// fetch is read for a caller that holds the lock and cannot do without the piece, which is owner's.
func (d *Depot) fetch(owner *Depot, p piece) (run []byte, err error) {
	err = d.unlocked(func() error {
		return d.options.Insist(func() (err error) { run, err = owner.read(p); return err })
	})
	return run, err
}

// discard deletes the pages that no checkpoint needs. What it misses, the next attempt sweeps.
func (d *Depot) discard() {
	list := &d.pages.doomed
	if !d.resumable() {
		list = &d.pages.spent
	}
	pages := *list
	*list = nil
	_ = d.unlocked(func() error {
		for _, p := range pages {
			_ = d.pages.blobs.Delete(d.ctx, p.Name)
		}
		return nil
	})
	d.gauge()
}

// sweep deletes, once, what earlier attempts stored for checkpoints that never counted.
func (d *Depot) sweep() {
	s := &d.pages
	if s.swept {
		return
	}
	s.swept = true
	needed := map[string]bool{}
	for _, p := range slices.Concat(s.all, s.spent, d.index.chain) {
		needed[p.Name] = true
	}
	_ = d.unlocked(func() error {
		names, _ := d.options.Store.List(d.ctx, s.prefix) // The next attempt tries again.
		for _, name := range names {
			var attempt uint64
			_, err := fmt.Sscanf(strings.TrimPrefix(name, s.prefix), "%d-", &attempt)
			if err == nil && attempt < s.attempt && !needed[name] {
				_ = s.blobs.Delete(d.ctx, name)
			}
		}
		return nil
	})
}
