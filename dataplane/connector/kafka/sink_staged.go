package kafka

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/statemgr/blob"
)

const (
	// stateFormat covers the pieces too, which are runs of connector.Message.
	stateFormat = "kafka rows 1"
	// pieceBytes is how much is staged, and then published in one transaction, at a time.
	pieceBytes = 8 << 20
	// bulkBytes is the size from which a piece gets all its memory at once, since growing would take five times as much.
	bulkBytes = 512 << 10
	// stretchPieces is how many make Write wait until the sealed ones are published, and then ask for the next checkpoint.
	stretchPieces = 3
	// keptPieces is how many of a stretch stay in memory, so that they need not be read back.
	keptPieces = stretchPieces + 2
)

// piece is a blob of rows. It is deleted once it has been published, and before the next one is.
type piece struct {
	Name     string
	Checksum uint64
	Schema   string
	// rows is nil unless they are still in memory.
	rows []byte
}

// sealedState lists, in order, the pieces that a checkpoint owes to the brokers.
type sealedState struct{ Due []piece }

// staged is the exactly-once sink.
type staged struct {
	*publisher
	// ctx is kept because the calls of a sink have none.
	ctx context.Context
	// The name of a piece is prefix, the attempt, a word of this sink's own, and a number.
	prefix, word string
	attempt      uint64

	// These belong to Write and Seal. rows is what has been written since the last piece.
	open   []piece
	rows   []byte
	pieces int
	// spares has the memory of pieces that have been published, while there is much output.
	spares chan []byte

	// These pass from Seal to Sync and Commit. tail is the last of due, if that has yet to be staged.
	due   []piece
	tail  piece
	swept bool

	// published is closed when the Commit after the last Seal is done.
	published chan struct{}
}

func newStaged(ctx context.Context, output Output, from *producer, resume connector.Resume) (*staged, error) {
	var saved sealedState
	if err := resume.Decode(stateFormat, &saved); err != nil {
		return nil, fmt.Errorf("cannot resume writing to Kafka: %w", err)
	}
	s := &staged{
		publisher: &publisher{producer: from, Output: output, id: "tsalps-" + resume.Pipeline + "-" + output.Key},
		ctx:       ctx, prefix: resume.Pipeline + "/rows-" + output.Key + "-", word: rand.Text()[:8], attempt: resume.Attempt,
		due: saved.Due, published: make(chan struct{}), spares: make(chan []byte, keptPieces),
	}
	close(s.published)
	return s, nil
}

// Unsent returns the messages that the sealed state of a sink still owes to the brokers. Any other state owes none.
func Unsent(ctx context.Context, store blob.Store, resume connector.Resume) (run []byte, _ error) {
	if !resume.Has(stateFormat) {
		return nil, nil
	}
	var saved sealedState
	if err := resume.Decode(stateFormat, &saved); err != nil {
		return nil, err
	}
	for _, due := range saved.Due {
		rows, err := due.load(ctx, store)
		if err != nil && !errors.Is(err, errDamaged) {
			return nil, &connector.Postponement{Cause: err}
		} else if err != nil {
			return nil, err
		}
		run = append(run, rows...)
	}
	return run, nil
}

func (s *staged) Write(rows []byte) error {
	if cap(s.rows) < pieceBytes && (len(s.open) > 0 || len(s.rows)+len(rows) > bulkBytes) {
		s.enlarge()
	}
	if s.rows = append(s.rows, rows...); len(s.rows) < pieceBytes {
		return nil
	}
	if len(s.open)+1 >= stretchPieces {
		select {
		case <-s.published:
			s.Hurry()
		case <-s.ctx.Done():
		}
	}
	return s.stage(s.endPiece())
}

// enlarge moves the rows to memory for a whole piece.
func (s *staged) enlarge() {
	select {
	case spare := <-s.spares:
		s.rows = append(spare, s.rows...)
	default:
		s.rows = append(make([]byte, 0, pieceBytes+bulkBytes), s.rows...)
	}
}

// endPiece returns what has been written since the last piece, which is yet to be staged.
func (s *staged) endPiece() piece {
	s.pieces++
	ended := piece{fmt.Sprintf("%s%d-%s-%d", s.prefix, s.attempt, s.word, s.pieces), xxh3.Hash(s.rows), s.Schema, s.rows}
	if s.open = append(s.open, ended); len(s.open) > keptPieces {
		s.open[len(s.open)-1].rows = nil
	}
	s.rows = nil
	return ended
}

func (s *staged) stage(p piece) error {
	return s.withStore(s.ctx, func() error { return s.Store.Put(s.ctx, p.Name, p.rows) })
}

func (s *staged) Seal() ([]byte, error) {
	// Little output lets go of the spare memory.
	for len(s.open) == 0 && len(s.rows) <= bulkBytes && len(s.spares) > 0 {
		<-s.spares
	}
	if s.tail = (piece{}); len(s.rows) > 0 {
		s.tail = s.endPiece()
	}
	s.due, s.open, s.published = append(s.due, s.open...), nil, make(chan struct{})
	return connector.EncodeState(stateFormat, sealedState{s.due})
}

// Sync also makes sure of the brokers, so that a wrong URL or password moves no checkpoint past rows that it cannot deliver.
func (s *staged) Sync() error {
	if len(s.due) == 0 {
		return nil
	}
	if err := s.insist(s.ctx, func() error { return s.fence(s.ctx) }); err != nil || s.tail.rows == nil {
		return err
	}
	return s.stage(s.tail)
}

func (s *staged) Commit() error {
	defer close(s.published)
	for ; len(s.due) > 0; s.due = s.due[1:] {
		if err := s.insist(s.ctx, func() error { return s.publish(s.ctx, s.due) }); err != nil {
			return err
		}
		if err := s.withStore(s.ctx, func() error { return s.Store.Delete(s.ctx, s.due[0].Name) }); err != nil {
			return err
		}
		if rows := s.due[0].rows; cap(rows) >= pieceBytes && len(s.spares) < cap(s.spares) {
			s.spares <- rows[:0]
		}
	}
	if s.due = nil; !s.swept {
		s.swept = true
		s.sweep()
	}
	return nil
}

// sweep deletes what earlier attempts staged for checkpoints that never counted. What it misses, the next attempt finds.
func (s *staged) sweep() {
	names, _ := s.Store.List(s.ctx, s.prefix)
	for _, name := range names {
		var attempt uint64
		if _, err := fmt.Sscanf(strings.TrimPrefix(name, s.prefix), "%d-", &attempt); err == nil && attempt < s.attempt {
			_ = s.Store.Delete(s.ctx, name)
		}
	}
}

func (s *staged) Close() error {
	s.Abort()
	return nil
}

func (s *staged) Abort() {
	s.producer.Close()
}
