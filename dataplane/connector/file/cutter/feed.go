package cutter

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file/compression"
)

// A feed runs at most feedBlocks blocks of blockBytes ahead of its reader.
const (
	feedBlocks = 4
	blockBytes = 256 << 10
)

// Feed takes input that blocks or is costly to read, such as a pipe or an
// archive, from a goroutine of its own. One file follows another in it.
type Feed struct {
	// free and filled have room for every block, so a send never waits.
	free   chan []byte
	filled chan block
	stop   context.CancelFunc
	// archives belongs to the goroutine that pumps.
	archives compression.Reader

	// The rest belongs to the reading goroutine.
	current block
	spent   [][]byte
	// stored counts the bytes on disk that stand behind the text read so far.
	stored int64
}

type block struct {
	memory, text []byte
	stored       int64
	// err follows text, and ends a file.
	err error
}

// StartFeed runs produce, which calls Pump for each file until ctx is done.
func StartFeed(produce func(ctx context.Context, f *Feed)) *Feed {
	ctx, stop := context.WithCancel(context.Background())
	f := &Feed{free: make(chan []byte, feedBlocks), filled: make(chan block, feedBlocks), stop: stop}
	for range feedBlocks {
		f.free <- nil
	}
	go produce(ctx, f)
	return f
}

// Stop ends the feed's goroutine.
func (f *Feed) Stop() { f.stop() }

// Pump sends one file, and reports whether it reached the end. A live one is sent as it comes, and any other in full blocks.
func (f *Feed) Pump(ctx context.Context, kind compression.Kind, stored io.Reader, live bool) bool {
	least, count := blockBytes, int64(0)
	if live {
		least = 1
	}
	text := f.archives.Open(kind, Counting(stored, &count))
	return f.send(ctx, func(memory []byte) block {
		next := readAtLeast(text, memory, least)
		next.stored, count = count, 0
		return next
	})
}

// Fail sends err in the place of a file.
func (f *Feed) Fail(ctx context.Context, err error) {
	f.send(ctx, func([]byte) block { return block{err: err} })
}

func (f *Feed) send(ctx context.Context, fill func(memory []byte) block) bool {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case memory := <-f.free:
			if memory == nil {
				memory = make([]byte, blockBytes)
			}
			next := fill(memory)
			next.memory = memory
			f.filled <- next
			if next.err != nil {
				return errors.Is(next.err, io.EOF)
			}
		}
	}
	return false
}

// readAtLeast is io.ReadAtLeast, but passes on the reader's own error, so that
// the end of a file can be told from an archive that is cut short.
func readAtLeast(reader io.Reader, memory []byte, least int) block {
	var size int
	var err error
	for size < least && err == nil {
		var n int
		n, err = reader.Read(memory[size:])
		size += n
	}
	return block{text: memory[:size], err: err}
}

// Read returns what is at hand of the current file.
func (f *Feed) Read(p []byte) (int, error) {
	size := 0
	for size < len(p) {
		if text := f.current.text; len(text) > 0 {
			n := copy(p[size:], text)
			share := f.current.stored * int64(n) / int64(len(text))
			f.current.text = text[n:]
			f.current.stored -= share
			f.stored += share
			size += n
		} else if f.current.err == nil && len(f.filled) > 0 {
			f.advance(<-f.filled)
		} else {
			break
		}
	}
	switch {
	case size > 0:
		return size, nil
	case f.current.err != nil:
		return 0, f.current.err
	default:
		return 0, ErrNothingYet
	}
}

func (f *Feed) advance(next block) {
	if f.current.memory != nil {
		f.spent = append(f.spent, f.current.memory)
	}
	f.stored += f.current.stored
	f.current = next
}

// NextFile moves past the end of the current file.
func (f *Feed) NextFile() { f.advance(block{}) }

// Next returns the next chunk of lines, which reads from f, or an empty one after a heartbeat.
// stored is how many stored bytes that took.
//
// A pipe cannot be read twice. So once ctx is done the producer gets no memory
// back, and the error comes only after all that it had taken.
func (f *Feed) Next(ctx context.Context, lines *Cutter, buffer []byte) (_ connector.Chunk, stored int64, _ error) {
	before := f.stored
	var heartbeat <-chan struct{}
	cancelled := ctx.Err()
	for {
		chunk, err := lines.Next(buffer)
		if cancelled == nil {
			for _, memory := range f.spent {
				f.free <- memory
			}
			f.spent = f.spent[:0]
		}
		if !errors.Is(err, ErrNothingYet) {
			return chunk, f.stored - before, err
		}
		if heartbeat == nil {
			heartbeat = connector.NextHeartbeat(ctx)
		}
		select {
		case next := <-f.filled:
			f.advance(next)
		case <-heartbeat:
			if len(f.filled) > 0 {
				cancelled = nil
			}
			return connector.Chunk{Arrival: time.Now()}, f.stored - before, cancelled
		}
	}
}
