package dataplane

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
)

// stagedRejectsBytes is how much of the rejects waits in memory. Past that, the job waits for the store.
const stagedRejectsBytes = 8 << 20

// storedRejects writes a cluster's rejects to its store, exactly once. A piece is
// staged under a name of the attempt, and copied to its own once a checkpoint counts.
type storedRejects struct {
	job *Job
	// open is what has been written since the last Seal, of which lines is yet to be staged.
	open, sealed       rejectPieces
	lines, sealedLines []byte
}

// rejectPieces is a run of pieces: the blobs in which they are staged, and the number of the first.
type rejectPieces struct {
	First  int      `json:"first"`
	Staged []string `json:"staged,omitempty"`
}

func openStoredRejects(job *Job, state []byte) (*storedRejects, error) {
	s := &storedRejects{job: job}
	if state != nil {
		if err := errors.Join(json.Unmarshal(state, &s.sealed), s.publish()); err != nil {
			return nil, &Interruption{Cause: err}
		}
		s.open.First = s.sealed.First
		return s, nil
	}
	// The pipeline's state may have been discarded, and its rejects not.
	earlier, err := job.store.List(job.running, job.id.Pipeline+"/rejects-")
	if err != nil {
		return nil, &Interruption{Cause: err}
	}
	s.open.First = len(earlier)
	return s, nil
}

func (s *storedRejects) Write(lines []byte) error {
	if s.lines = append(s.lines, lines...); len(s.lines) < stagedRejectsBytes {
		return nil
	}
	piece := s.lines
	return s.stage(s.endPiece(), piece)
}

func (s *storedRejects) endPiece() (staged string) {
	staged = s.job.blobName("%d.rejects", s.open.First+len(s.open.Staged))
	s.open.Staged, s.lines = append(s.open.Staged, staged), nil
	return staged
}

func (s *storedRejects) stage(name string, lines []byte) error {
	return s.job.insist(func() error { return s.job.store.Put(s.job.running, name, lines) })
}

func (s *storedRejects) Seal() ([]byte, error) {
	if s.sealedLines = s.lines; len(s.lines) > 0 {
		s.endPiece()
	}
	s.sealed, s.open = s.open, rejectPieces{First: s.open.First + len(s.open.Staged)}
	return json.Marshal(s.sealed)
}

func (s *storedRejects) Sync() error {
	if len(s.sealedLines) == 0 {
		return nil
	}
	return s.stage(s.sealed.Staged[len(s.sealed.Staged)-1], s.sealedLines)
}

func (s *storedRejects) Commit() error { return s.job.insist(s.publish) }

func (s *storedRejects) publish() error {
	ctx, store := s.job.running, s.job.store
	for ; len(s.sealed.Staged) > 0; s.sealed = (rejectPieces{s.sealed.First + 1, s.sealed.Staged[1:]}) {
		lines, err := store.Get(ctx, s.sealed.Staged[0], nil)
		if errors.Is(err, fs.ErrNotExist) {
			continue // It was published before.
		} else if err == nil {
			err = store.Put(ctx, fmt.Sprintf("%s/rejects-%012d.jsonl", s.job.id.Pipeline, s.sealed.First), lines)
		}
		if err != nil {
			return err
		}
		_ = store.Delete(ctx, s.sealed.Staged[0]) // What is left is swept by the next attempt.
	}
	return nil
}

func (*storedRejects) Close() error { return nil }

func (*storedRejects) Abort() {}
