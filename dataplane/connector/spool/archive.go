package spool

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// lease is how long an attempt goes without looking for a later one's claim, and so how long that one waits for it.
const lease = 500 * time.Millisecond

// runFormat is the name of a run's blob, after the archive's prefix.
const runFormat = "%d-%d-%d"

// deleteBatch is how many blobs are deleted again if one of them fails.
const deleteBatch = 256

// releaseTimeout bounds how long deleting holds up the next checkpoint.
const releaseTimeout = 10 * time.Second

var errTakenOver = errors.New("a later attempt has taken over")

// run is a blob of frames, which hold the spool's records from first up to end. An empty one is its attempt's claim.
type run struct {
	attempt    uint64
	first, end int64
}

// archive is one attempt's hold on the runs of a spool in the checkpoint store. What it has saved,
// every later attempt finds. Any goroutine may call find, load and release, and one at a time the other methods.
type archive struct {
	store   blob.Store
	prefix  string
	attempt uint64
	// looked is when the last look that found no later claim began.
	looked time.Time

	// mutex guards what is to be deleted: kept when a checkpoint has passed it, and useless at any checkpoint.
	mutex   sync.Mutex
	kept    []run
	useless []string
}

func newArchive(store blob.Store, resume connector.Resume, key string) *archive {
	// A name that starts with no attempt's number is left alone by the sweep of earlier attempts' blobs.
	prefix := fmt.Sprintf("%s/spool-v1-%016x-", resume.Pipeline, xxh3.HashString(key))
	return &archive{store: store, prefix: prefix, attempt: resume.Attempt}
}

func (a *archive) name(r run) string {
	return a.prefix + fmt.Sprintf(runFormat, r.first, r.end, r.attempt)
}

// find returns the runs whose names go on with start, in the order of their first records.
func (a *archive) find(ctx context.Context, start string) (runs []run, _ error) {
	names, err := a.store.List(ctx, a.prefix+start)
	for _, name := range names {
		var r run
		if _, err := fmt.Sscanf(strings.TrimPrefix(name, a.prefix), runFormat, &r.first, &r.end, &r.attempt); err == nil {
			runs = append(runs, r)
		}
	}
	slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(a.first, b.first) })
	return runs, err
}

// list is find, if this attempt's claim is the latest among the runs.
func (a *archive) list(ctx context.Context, start string) ([]run, error) {
	began := time.Now()
	runs, err := a.find(ctx, start)
	if err != nil {
		return nil, err
	}
	var latest uint64
	for _, r := range runs {
		latest = max(latest, r.attempt)
	}
	if latest != a.attempt {
		return nil, connector.Fatal(errTakenOver)
	}
	a.looked = began
	return runs, nil
}

func (a *archive) claims(ctx context.Context) ([]run, error) { return a.list(ctx, "0-0-") }

// takeOver shuts earlier attempts out, and gives them patience to find that out. It returns
// the runs that go on from the record numbered next, and whether there is one for the record before that.
func (a *archive) takeOver(ctx context.Context, next int64, patience time.Duration) (unread []run, hasPrevious bool, err error) {
	own := run{attempt: a.attempt}
	if err := a.store.Put(ctx, a.name(own), nil); err != nil {
		return nil, false, err
	}
	claims, err := a.claims(ctx)
	if len(claims) > 1 {
		err = sleep.For(ctx, patience)
	}
	if err != nil {
		return nil, false, err
	}
	runs, err := a.list(ctx, "")
	if err != nil {
		return nil, false, err
	}
	unread, reached := follow(runs, next)
	a.mutex.Lock()
	defer a.mutex.Unlock()
	// What lies beyond the chain's end is from before the pipeline was restored from a backup.
	for _, r := range runs[reached:] {
		a.useless = append(a.useless, a.name(r))
	}
	a.kept = slices.DeleteFunc(runs[:reached], func(r run) bool { return r == own })
	return unread, slices.ContainsFunc(a.kept, func(r run) bool { return r.first < next && next <= r.end }), nil
}

// follow returns an unbroken chain from next through the sorted runs, and how many of those start by its end.
// Where runs overlap the later attempt's counts, since the other came too late to be acknowledged.
func follow(runs []run, next int64) (chain []run, reached int) {
	for holders := []run{}; ; next = chain[len(chain)-1].end {
		for ; reached < len(runs) && runs[reached].first <= next; reached++ {
			holders = append(holders, runs[reached])
		}
		if holders = slices.DeleteFunc(holders, func(r run) bool { return r.end <= next }); len(holders) == 0 {
			return chain, reached
		}
		chain = append(chain, slices.MaxFunc(holders, func(a, b run) int { return cmp.Compare(a.attempt, b.attempt) }))
	}
}

// endOf returns the number of the record after a chain that goes on from next.
func endOf(chain []run, next int64) int64 {
	if len(chain) == 0 {
		return next
	}
	return chain[len(chain)-1].end
}

// load returns the records of a run from the one numbered next.
func (a *archive) load(ctx context.Context, r run, next int64) (chunks []connector.Chunk, _ error) {
	_, err := a.store.Get(ctx, a.name(r), func(data []byte) error {
		chunks = nil
		for offset, reached := int64(0), r.first; reached < r.end; {
			stored, err := readFrame(bytes.NewReader(data), offset, new([]byte))
			if err != nil {
				return errDamaged
			}
			if offset, reached = offset+stored.size, stored.before+int64(stored.chunk.Lines); reached > next {
				stored.skip(int(next - stored.before))
				chunks = append(chunks, stored.chunk)
			}
		}
		return nil
	})
	if errors.Is(err, errDamaged) || errors.Is(err, fs.ErrNotExist) {
		err = connector.Fatal(fmt.Errorf("%s: %w; put back a good copy, or move the output away and start afresh "+
			"with apply --discard-state", blob.Locate(a.store, a.name(r)), err))
	}
	return chunks, err
}

// save stores frames with the records from first up to end. It may be called again after an error.
func (a *archive) save(ctx context.Context, frames []byte, first, end int64) (err error) {
	saved := run{a.attempt, first, end}
	if err = a.store.Put(ctx, a.name(saved), frames); err == nil || ctx.Err() != nil { // One that was given up may still arrive.
		a.mutex.Lock()
		a.kept = append(a.kept, saved)
		a.mutex.Unlock()
	}
	if err == nil && time.Since(a.looked) >= lease {
		_, err = a.claims(ctx)
	}
	return err
}

// discard deletes all the runs that the attempt knows of, and its claim. Nothing is saved after that.
func (a *archive) discard() {
	a.mutex.Lock()
	a.kept = append(a.kept, run{attempt: a.attempt})
	a.mutex.Unlock()
	a.release(position{Records: math.MaxInt64})
}

// release deletes the runs that a checkpoint has passed. The next call goes on where this one fails.
func (a *archive) release(saved position) {
	ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
	defer cancel()
	_, next := saved.earliest()
	a.mutex.Lock()
	doomed := a.useless
	a.useless, a.kept = nil, slices.DeleteFunc(a.kept, func(r run) bool {
		if r.end <= next {
			doomed = append(doomed, a.name(r))
		}
		return r.end <= next
	})
	a.mutex.Unlock()
	for batch := range slices.Chunk(doomed, deleteBatch) {
		if ctx.Err() != nil || blob.DeleteEach(ctx, a.store, batch) != nil {
			a.mutex.Lock()
			a.useless = append(a.useless, batch...)
			a.mutex.Unlock()
		}
	}
}
