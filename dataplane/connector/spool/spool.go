package spool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/pipeline/threads"
)

// A spool takes chunkBytes from its source at a time, and up to mostChunkBytes once that has
// proved too little, since each chunk may cost a write to the checkpoint store.
const chunkBytes, mostChunkBytes = 128 << 10, 2 << 20

// These end a pump, and are what its reader gets after the last frame.
var (
	errStopped = errors.New("it has stopped accepting, because its pipeline no longer runs here")
	errDrained = errors.Join(io.EOF, connector.ErrOrderlyStop)
	errClosed  = fmt.Errorf("%w: %w", errStopped, connector.ErrOrderlyStop)
)

// spool copies one source to a journal. Its Set calls its methods one at a time, while its pump and its reader run.
type spool struct {
	name   name
	limits limits
	// syncPath makes a file or a directory outlive a power cut.
	syncPath func(string) error
	// attempt is the latest that has opened it.
	attempt uint64
	// shrunk wakes the pump.
	shrunk chan struct{}
	// pumping counts the goroutine that accepts.
	pumping sync.WaitGroup
	// disk is in trouble while it has no room.
	disk connector.Health

	// mutex guards all that follows, and the counts of reader.
	mutex   sync.Mutex
	journal journal
	reader  *Reader
	// cursors are those of the other pipelines that read it, and guests their readers.
	// released is the reader's last offset that counts.
	cursors  []cursor
	guests   []*Reader
	released int64
	// mirrored says that its records have the same numbers in every journal. filled is zero unless it is full.
	mirrored bool
	filled   time.Time
	// edition goes into its positions.
	edition int
	// copier is the latest, or nil. Only the Set changes it.
	copier *copier
	// source is the one that the pump reads, or last read.
	source connector.Source
	// latest is the last arrival that has been given to a chunk or promised to the reader.
	latest time.Time
	// cancel stops the pump. It is nil once that has been asked for.
	cancel context.CancelCauseFunc
	// ended is why the pump has ended, and nil while it runs.
	ended error
}

// seek returns where an attempt starts: at saved if that is in this journal, and otherwise at the start of a new one.
func (s *spool) seek(saved position, state []byte) (place, error) {
	// The newline keeps the origin of a pipeline with no checkpoint from being empty.
	origin := append(bytes.Clone(state), '\n')
	s.mutex.Lock()
	j := &s.journal
	own := j.identity != "" && saved.Spool == j.identity
	// A power cut can leave the journal short of a position, but then it holds nothing that is wanted.
	holds := own && (saved.Offset < j.end || saved.Offset == j.end && saved.Taken == 0)
	released := own && saved.Offset < j.starts[0]
	// An attempt that died before its first checkpoint leaves the next with the same foreign position.
	retried := j.identity != "" && bytes.Equal(j.origin, origin)
	start, first := place{Spool: j.identity, Records: saved.Records}, saved.Records
	if s.mirrored && len(saved.Cursors) > 0 {
		// A new journal has to start early enough for all who read it.
		_, first = saved.earliest()
		start.Seeking = true
	}
	if s.reader, s.guests, s.cursors = nil, nil, saved.Cursors; holds && !saved.Seeking {
		j.records = max(j.records, saved.Records)
	} else if retried && j.end == 0 {
		j.records = max(j.records, first)
	} else if retried && !start.Seeking {
		start.Records = j.recordsAtStart()
	}
	s.mutex.Unlock()
	switch {
	case released:
		return start, errors.New("the checkpoint is older than all that it holds; remove it to go on without those records")
	case holds:
		return saved.place(), nil
	case retried:
		return start, nil
	}
	s.stop()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	err := j.restart(origin, first)
	start.Spool = j.identity
	return start, err
}

// accept starts the pump, unless it is running and meant to go on. inherit, unless it is nil, comes before its first read.
func (s *spool) accept(open func() (connector.Source, error), inherit func(context.Context) error) error {
	s.mutex.Lock()
	running := s.cancel != nil && s.ended == nil
	s.mutex.Unlock()
	if running {
		return nil
	}
	s.stop()
	source, err := open()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.source, s.cancel, s.ended = source, cancel, nil
	s.pumping.Go(func() {
		var err error
		if inherit != nil {
			err = inherit(ctx)
		}
		if err == nil {
			err = s.pump(ctx, source)
		}
		if errors.Is(err, context.Canceled) {
			err = context.Cause(ctx)
		}
		_ = source.Close() // It was only read.
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.ended = err
		s.wakeReaders()
	})
	return nil
}

// pump copies until source gives an error, which after ctx is done comes behind all that it had accepted.
func (s *spool) pump(ctx context.Context, source connector.Source) error {
	buffer := make([]byte, chunkBytes)
	ctx, _ = connector.WithPacemaker(ctx) // With no interval: the readers keep their own time.
	for {
		s.awaitRoom(ctx)
		chunk, err := source.Read(ctx, buffer)
		if err == nil && len(chunk.Text) > 0 {
			err = s.keep(ctx, chunk)
		}
		if err == nil && acknowledges(source) {
			err = s.sync()
		}
		if err != nil {
			return err
		}
		if len(chunk.Text) > len(buffer)/2 && len(buffer) < mostChunkBytes {
			buffer = make([]byte, 2*len(buffer))
		}
	}
}

// acknowledges reports whether the next Read lets the sender forget the last chunk, of which there is then no other copy.
func acknowledges(source connector.Source) bool {
	acknowledging, ok := source.(interface{ Acknowledges() bool })
	return ok && acknowledging.Acknowledges()
}

// sync puts all that has been accepted on the disk. It holds no lock meanwhile, so readers need not wait for that.
func (s *spool) sync() error {
	s.mutex.Lock()
	paths := s.journal.takeUnsynced()
	s.mutex.Unlock()
	for _, path := range paths {
		if err := s.syncPath(path); err != nil && !errors.Is(err, fs.ErrNotExist) { // A checkpoint may have passed it.
			return err
		}
	}
	return nil
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// keep waits for room on the disk, since the source cannot give the chunk again.
func (s *spool) keep(ctx context.Context, chunk connector.Chunk) error {
	defer s.disk.Note(nil)
	for {
		err := s.append(chunk)
		if !connector.LacksRoom(err) {
			return err
		}
		if s.disk.Note(err); sleep.For(ctx, connector.Heartbeat) != nil {
			return err
		}
	}
}

func (s *spool) awaitRoom(ctx context.Context) {
	for s.isFull() && ctx.Err() == nil {
		select {
		case <-s.shrunk:
		case <-ctx.Done():
		}
	}
}

func (s *spool) isFull() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.journal.end-s.journal.starts[0] < s.limits.spoolBytes {
		s.filled = time.Time{}
	} else if s.filled.IsZero() {
		s.filled = time.Now()
	}
	return !s.filled.IsZero()
}

// wakeReaders is called with the lock held.
func (s *spool) wakeReaders() {
	if s.reader != nil {
		threads.Wake(s.reader.grown)
	}
	if s.copier != nil {
		threads.Wake(s.copier.grown)
	}
	for _, guest := range s.guests {
		threads.Wake(guest.grown)
	}
}

// append dates a chunk under the lock, so that no empty chunk promises a later time first.
func (s *spool) append(chunk connector.Chunk) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	defer s.wakeReaders()
	chunk.Arrival = s.now()
	return s.journal.append(chunk)
}

// now never goes back. The caller holds the lock.
func (s *spool) now() time.Time {
	if now := time.Now().Round(0); now.After(s.latest) {
		s.latest = now
	}
	return s.latest
}

// halt asks the pump to end, after which the reader gets cause. The caller holds the lock.
func (s *spool) halt(cause error) {
	if s.cancel != nil {
		s.cancel(cause)
		s.cancel = nil
	}
}

// stop waits for the pump to end. It does not give the reader io.EOF, which would pass for the end of the input.
func (s *spool) stop() {
	s.mutex.Lock()
	s.halt(errStopped)
	s.mutex.Unlock()
	s.pumping.Wait()
	s.stopCopier(stopGrace)
}

// drain stops accepting at the wish of the present reader.
func (s *spool) drain(reader *Reader) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.reader == reader {
		s.halt(errDrained)
	}
}

// shut stops the spool for good, and ends its journal with end.
func (s *spool) shut(end func(*journal) error) error {
	s.stop()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.reader, s.guests = nil, nil
	return end(&s.journal)
}

// discard deletes a spool that nobody will read again, as far as it can.
// That includes its copies, since the last of them may reach the store after the pipeline's blobs have been purged.
func (s *spool) discard() {
	if s.stopCopier(0); s.copier != nil {
		go s.copier.archive.discard() // The Set does not wait for the store.
	}
	_ = s.shut((*journal).delete)
}
