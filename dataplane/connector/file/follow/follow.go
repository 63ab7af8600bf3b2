// Package follow reads files as they grow, appear and rotate.
package follow

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/cutter"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	// idleAfter is how long a file is caught up and silent before it is called idle.
	idleAfter = 5 * time.Second
	// A file that is caught up is tried again after quickestPoll plus its silence over pollBackoff, unless it is watched.
	quickestPoll = time.Millisecond
	pollBackoff  = 250
	// longestTick is the most that the time between two looks adds to the follower's clock.
	longestTick = 5 * connector.Heartbeat
)

// Options tie a follower to its job. Each may be nil.
type Options struct {
	// Skip picks the files that a directory or a glob leaves out.
	Skip func(path string) bool
	// Watcher lets the follower do without polling while its files are calm.
	Watcher *Watcher
	// OnTurnover hears of files that come and go, and must not block. A later attempt could not read again
	// what was in one that has gone, and would not even miss one that no checkpoint knows of.
	OnTurnover func()
}

type follower struct {
	url    string
	source *pipeline.Read
	skip   func(path string) bool
	// onTurnover is nil until the files of the start have been found.
	onTurnover func()
	// vanished has the paths that the position had read to their ends, and that were not found again.
	vanished []string

	// mutex guards all that follows, since Demand looks at the files too. Read drops it to sleep.
	mutex    sync.Mutex
	tails    []*tail
	suspects map[file.Identity]suspect
	// newest is the latest date of any text that has been followed.
	newest time.Time
	// turn is the position in tails of the next to be read.
	turn       int
	partitions int
	news       []connector.Chunk
	// saidEmpty is set once the lack of any file has been told.
	saidEmpty bool
	failure   error
	// nextScan is later than earliestScan only while the follower is asleep.
	nextScan, earliestScan time.Time
	doze                   doze
	// limit is nil unless reading is to stop at some marks.
	limit connector.Marks

	// clock stands still while Read is not being called, so that a stalled pipeline makes no file idle.
	clock  time.Duration
	ticked time.Time

	density cutter.Density
	// grown counts the bytes that have appeared since Demand last turned them into arrived lines.
	grown   int64
	arrived float64
}

// Applies reports whether a read is to be followed. A pipe that is named outright is as live as it can be already.
func Applies(read *pipeline.Read) bool {
	info, err := os.Stat(read.URL)
	return read.Follow && (err != nil || !file.IsSpecial(info))
}

// Open returns an endless source of the file, directory or glob at read.URL, which need not exist yet.
func Open(read *pipeline.Read, resume connector.Resume, options Options) (connector.Source, error) {
	f := &follower{url: read.URL, source: read, skip: options.Skip, ticked: time.Now()}
	f.doze = doze{watcher: options.Watcher, alarm: make(chan struct{}, 1)}
	f.failure = f.restore(resume)
	if f.scan(); f.failure != nil {
		return nil, errors.Join(f.failure, f.Close())
	}
	f.grown = 0 // What was there from the start did not arrive.
	f.onTurnover = options.OnTurnover
	return f, nil
}

func (f *follower) noteTurnover() {
	if f.unsettle(); f.onTurnover != nil {
		f.onTurnover()
	}
}

func (f *follower) Read(ctx context.Context, buffer []byte) (connector.Chunk, error) {
	var heartbeat <-chan struct{}
	for late := false; ctx.Err() == nil; {
		chunk, pause, err := f.poll(buffer)
		if chunk.Arrival = time.Now(); err != nil || len(chunk.Text) > 0 || chunk.News != 0 || late {
			return chunk, err
		}
		if heartbeat == nil {
			heartbeat = connector.NextHeartbeat(ctx)
		}
		select {
		case <-time.After(pause):
			// Once nothing but scans is left to do, each is a heartbeat too, which saves waking for that.
			late = pause > connector.Heartbeat
		case <-f.doze.alarm:
			f.stir()
		case <-heartbeat:
			late = true
		case <-ctx.Done():
		}
	}
	return connector.Chunk{}, ctx.Err()
}

// poll returns news, or the text of the next file in turn that has any, or how long to pause.
func (f *follower) poll(buffer []byte) (connector.Chunk, time.Duration, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	now := time.Now()
	f.clock += min(now.Sub(f.ticked), longestTick)
	f.ticked = now
	f.settle()
	if f.scan(); f.failure != nil {
		return connector.Chunk{}, 0, f.failure
	}
	if f.partitions == 0 && !f.saidEmpty && f.clock >= idleAfter {
		f.saidEmpty = true
		return connector.Chunk{News: connector.Idle}, 0, nil
	}
	if len(f.news) > 0 {
		chunk := f.news[0]
		f.news, chunk.Text = f.news[1:], connector.Place(buffer, chunk.Text)
		return chunk, 0, nil
	}
	pause := f.nextScan.Sub(now)
	if !f.doze.asleep || f.limit != nil {
		pause = min(pause, longestTick)
	}
	for range len(f.tails) {
		f.turn %= len(f.tails)
		t := f.tails[f.turn]
		f.turn++
		room := f.within(t, buffer)
		if t.held && f.limit == nil || len(room) == 0 {
			continue
		}
		if t.retry <= f.clock {
			if chunk, err := f.read(t, room); !errors.Is(err, cutter.ErrNothingYet) {
				if chunk.Partition = t.partition; len(chunk.Text) > 0 && t.gone && t.offset <= t.goneAt {
					f.turn-- // What was rotated away is older than what has taken its place.
				}
				return chunk, 0, err
			}
		}
		pause = min(pause, t.retry-f.clock)
	}
	return connector.Chunk{}, pause, nil
}

// read returns the text or the news of one file, or cutter.ErrNothingYet.
func (f *follower) read(t *tail, buffer []byte) (connector.Chunk, error) {
	before := t.offset
	chunk, err := t.lines.Next(buffer)
	f.density.Bytes += t.offset - before
	f.density.Lines += int64(chunk.Lines)
	f.doze.lines += chunk.Lines
	if t.offset > before || err == nil {
		f.measure(t, max(t.size, t.offset))
		if t.heard = f.clock; t.gone {
			f.noteTurnover()
		}
	}
	silence := f.clock - t.heard
	switch {
	case err == nil:
		t.idle = false
	case t.cutOff && !t.spent:
		f.outliveTruncation(t)
	case errors.Is(err, io.EOF) && t.ending:
		f.noteDate(t.modified())
		f.noteDate(time.Now()) // Whatever compresses it may give the archive a date of its own.
		f.turn--
		f.tails = slices.Delete(f.tails, f.turn, f.turn+1)
		return connector.Chunk{Name: t.lines.Name, News: connector.Idle}, t.file.Close()
	case errors.Is(err, io.EOF):
		t.rewind(t.lines.Name)
		return chunk, cutter.ErrNothingYet
	case !errors.Is(err, cutter.ErrNothingYet):
	case silence < idleAfter:
		t.earliestRetry = f.clock + quickestPoll + silence/pollBackoff
		if t.retry = t.earliestRetry; f.doze.watches != nil {
			t.retry = f.clock + longestTick
		}
	case t.gone:
		var copies []file.Input
		for _, held := range f.suspects {
			copies = append(copies, held.Input)
		}
		t.ending = !f.moveToCopy(t, copies)
	case t.idle:
		t.retry = f.clock + idleAfter // A scan wakes it sooner if its size changes.
	default:
		t.idle = true
		return connector.Chunk{Name: t.lines.Name, News: connector.Idle}, nil
	}
	return chunk, err
}

// measure notes the size of a file, and wakes the file if that has changed.
func (f *follower) measure(t *tail, size int64) {
	if size != t.size {
		f.grown += max(size-t.size, 0)
		t.size, t.retry = size, 0
	}
}

// Hold has Read leave out these partitions until the next call. They do not turn idle meanwhile.
func (f *follower) Hold(partitions []int) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, t := range f.tails {
		if t.held {
			t.heard = f.clock
		}
		t.held = slices.Contains(partitions, t.partition)
	}
}

func (f *follower) Demand() connector.Demand {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.scan()
	var unread, held int64
	for _, t := range f.tails {
		if !t.idle || t.gone {
			// A file that has shrunk keeps its size, which tells how much the truncation took.
			if info, err := t.file.Stat(); err == nil && info.Size() > t.size {
				f.measure(t, info.Size())
			}
		}
		if unread += max(t.size-t.offset, 0); t.held {
			held += max(t.size-t.offset, 0)
		}
	}
	f.arrived += f.density.LinesIn(f.grown)
	f.grown = 0
	heldLines := int64(f.density.LinesIn(held) + 0.5)
	return connector.Demand{
		Arrived: int64(f.arrived + 0.5), Backlog: int64(f.density.LinesIn(unread) + 0.5), Stalled: heldLines, Held: heldLines,
	}
}

func (f *follower) Close() error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.unwatch()
	var err error
	for _, t := range f.tails {
		err = errors.Join(err, t.file.Close())
	}
	f.tails, f.failure = nil, file.Cannot("read", f.url, errors.New("the source is closed"))
	return err
}
