// Package generate makes up streams of text or Reddit comments whose keys
// follow a Zipf law. A seed fixes the records, however they are read.
package generate

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
)

// author writes the lines of one kind of generator.
type author interface {
	// appendLine adds record number index, made at the given epoch second, and its newline.
	appendLine(line []byte, index, second int64) []byte
}

// New returns the source that generator describes.
func New(generator *pipeline.Generator, resume connector.Resume) (connector.Source, error) {
	s := &source{generator: generator, name: "generate://" + generator.Kind, timetable: unpaced{}}
	if generator.Kind == "reddit" {
		comments := newComments(generator, &s.random)
		s.author, s.keys = comments, comments.subreddits
	} else {
		s.keys = newKeys(generator, generator.Keys)
		s.author = &prose{words: s.keys, random: &s.random}
	}
	if err := s.restore(resume); err != nil {
		return nil, fmt.Errorf("cannot resume %s: %w", s.name, err)
	}
	s.backlog.Store(s.left())
	return s, nil
}

type source struct {
	generator *pipeline.Generator
	name      string
	author    author
	keys      *keys
	random    rand.PCG
	timetable connector.Timetable
	loop      bool

	// delivered counts records over all loops, and index within this one.
	delivered, index int64
	// pending is the next line, if it has been made.
	pending []byte
	// second is the date of all records before nextSecond.
	second, nextSecond int64
	// nextShift is the index at which the heat moves.
	nextShift int64
	backlog   atomic.Int64
}

// Replay implements connector.Synthetic.
func (s *source) Replay(timetable connector.Timetable, loop bool) {
	s.timetable, s.loop = timetable, loop
	s.backlog.Store(s.left())
}

func (s *source) left() int64 {
	if s.generator.Count == 0 || s.loop {
		return connector.EndlessBacklog
	}
	return max(s.generator.Count-s.delivered, 0)
}

func (s *source) Read(ctx context.Context, buffer []byte) (connector.Chunk, error) {
	if err := ctx.Err(); err != nil {
		return connector.Chunk{}, err
	}
	if s.left() == 0 {
		return connector.Chunk{}, io.EOF
	}
	chunk := connector.Chunk{Text: buffer[:0], Name: s.name, FirstLine: s.delivered + 1, Arrival: time.Now()}
	for s.left() > 0 {
		if len(s.pending) == 0 {
			s.makeLine()
		}
		if chunk.Lines > 0 && len(chunk.Text)+len(s.pending) > len(buffer) {
			break
		}
		if chunk.Lines == 0 {
			chunk.Text = connector.Place(buffer, s.pending)
		} else {
			chunk.Text = append(chunk.Text, s.pending...)
		}
		s.pending = s.pending[:0]
		s.delivered++
		chunk.Lines++
	}
	s.backlog.Store(s.left())
	return chunk, nil
}

func (s *source) makeLine() {
	switch count := s.generator.Count; {
	case s.index == 0, count > 0 && s.index >= count:
		s.index, s.nextShift = 0, s.generator.Shift
		s.random.Seed(s.generator.Seed, 0x9e3779b97f4a7c15)
		s.keys.offset = 0
	case s.index == s.nextShift:
		s.nextShift += s.generator.Shift
		s.keys.shift()
	}
	if s.delivered >= s.nextSecond {
		s.second = s.timetable.Arrival(s.delivered).Unix()
		s.nextSecond = s.timetable.Arrived(time.Unix(s.second+1, 0))
	}
	s.pending = s.author.appendLine(s.pending, s.index, s.second)
	s.index++
}

func (s *source) Demand() connector.Demand { return connector.Demand{Backlog: s.backlog.Load()} }

func (*source) Close() error { return nil }

// A generator that nothing paces dates its records from 2025-01-01 UTC, at unpacedRate a second.
const (
	unpacedStart = 1_735_689_600
	unpacedRate  = 1000
)

// unpaced is a timetable that is exact to the second.
type unpaced struct{}

func (unpaced) Arrival(record int64) time.Time { return time.Unix(unpacedStart+record/unpacedRate, 0) }

func (unpaced) Arrived(moment time.Time) int64 { return (moment.Unix() - unpacedStart) * unpacedRate }
