package rejects

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/tsalps/tsalps/statemgr/blob"
)

// stagedBytes is how much of the rejects waits in memory. Past that, the job waits for the store.
const stagedBytes = 8 << 20

// Stored writes a cluster's rejects to its store, exactly once. A piece is
// staged under a name of the attempt, and copied to its own once a checkpoint counts.
type Stored struct {
	Owner
	ctx context.Context
	// open is what has been written since the last Seal, of which lines is yet to be staged.
	open, sealed       pieces
	lines, sealedLines []byte
}

// Owner is the attempt whose rejects are stored.
type Owner struct {
	Pipeline string
	Store    blob.Store
	// BlobName returns a name that no other attempt uses, and Insist tries until it works or the attempt ends.
	BlobName func(format string, args ...any) string
	Insist   func(try func() error) error
}

// pieces is a run of pieces: the blobs in which they are staged, and the number of the first.
type pieces struct {
	First  int      `json:"first"`
	Staged []string `json:"staged,omitempty"`
}

// OpenStored goes on from a sealed state, or from none. The sink gives up waiting when ctx ends.
func OpenStored(ctx context.Context, owner Owner, state []byte) (*Stored, error) {
	s := &Stored{Owner: owner, ctx: ctx}
	if state != nil {
		if err := errors.Join(json.Unmarshal(state, &s.sealed), s.publish()); err != nil {
			return nil, err
		}
		s.open.First = s.sealed.First
		return s, nil
	}
	// The pipeline's state may have been discarded, and its rejects not.
	earlier, err := s.Store.List(ctx, s.Pipeline+"/rejects-")
	if err != nil {
		return nil, err
	}
	s.open.First = len(earlier)
	return s, nil
}

// Write implements connector.Sink.
func (s *Stored) Write(lines []byte) error {
	if s.lines = append(s.lines, lines...); len(s.lines) < stagedBytes {
		return nil
	}
	piece := s.lines
	return s.stage(s.endPiece(), piece)
}

func (s *Stored) endPiece() (staged string) {
	staged = s.BlobName("%d.rejects", s.open.First+len(s.open.Staged))
	s.open.Staged, s.lines = append(s.open.Staged, staged), nil
	return staged
}

func (s *Stored) stage(name string, lines []byte) error {
	return s.Insist(func() error { return s.Store.Put(s.ctx, name, lines) })
}

// Seal implements connector.Sink.
func (s *Stored) Seal() ([]byte, error) {
	if s.sealedLines = s.lines; len(s.lines) > 0 {
		s.endPiece()
	}
	s.sealed, s.open = s.open, pieces{First: s.open.First + len(s.open.Staged)}
	return json.Marshal(s.sealed)
}

// Sync implements connector.Sink.
func (s *Stored) Sync() error {
	if len(s.sealedLines) == 0 {
		return nil
	}
	return s.stage(s.sealed.Staged[len(s.sealed.Staged)-1], s.sealedLines)
}

// Commit implements connector.Sink.
func (s *Stored) Commit() error { return s.Insist(s.publish) }

// Pieces returns how many there are, up to the last Seal.
func (s *Stored) Pieces() int { return s.sealed.First + len(s.sealed.Staged) }

func (s *Stored) publish() error {
	ctx, store := s.ctx, s.Store
	for ; len(s.sealed.Staged) > 0; s.sealed = (pieces{s.sealed.First + 1, s.sealed.Staged[1:]}) {
		lines, err := store.Get(ctx, s.sealed.Staged[0], nil)
		if errors.Is(err, fs.ErrNotExist) {
			continue // It was published before.
		} else if err == nil {
			err = store.Put(ctx, fmt.Sprintf("%s/rejects-%012d.jsonl", s.Pipeline, s.sealed.First), lines)
		}
		if err != nil {
			return err
		}
		_ = store.Delete(ctx, s.sealed.Staged[0]) // What is left is swept by the next attempt.
	}
	return nil
}

// Close implements connector.Sink.
func (*Stored) Close() error { return nil }

// Abort implements connector.Sink.
func (*Stored) Abort() {}
