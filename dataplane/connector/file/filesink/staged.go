package filesink

import (
	"io/fs"
	"os"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/compression"
)

const ledgerFormat = "output 1"

// stretch is the rows between two seals, in a work file of their own.
type stretch struct {
	Attempt uint64
	Number  int
	// Offset is the size of all the output before it.
	Offset, Bytes int64
}

// ledger is the state of a staged sink in a checkpoint.
type ledger struct {
	// Last is the number of the last stretch sealed, and Bytes the size of the output at its end.
	Last  int
	Bytes int64
	// Sealed holds the stretches that may not have been published.
	Sealed []stretch
	// Superseded is the number of the last part of an earlier run that is still to be removed.
	Superseded int
}

// publisher is the way in which sealed stretches become output.
type publisher interface {
	// prepare checks the output that is there against the ledger or, unless resumed, starts the ledger from it.
	prepare(existing file.Existing, resumed bool) error
	// publish must do no harm if any attempt repeats it at any later time, in whole or in part.
	publish(s stretch) error
	// settle makes the content of what has been published durable.
	settle() error
	// finish ends the output.
	finish() error
}

// staged is a sink that shows rows only at a commit. An attempt publishes nothing but stretches that
// a checkpoint holds, and those never change. So one that wakes late can only repeat its successor.
type staged struct {
	work      *workspace
	mode      fs.FileMode
	publisher publisher
	ledger    ledger
	// current is the work file of the next stretch, if it has been made, and dirty is set once it has rows.
	current *os.File
	dirty   bool
	// compressor is nil for plain output. Each stretch is a whole archive.
	compressor compression.Writer
	// unsynced holds the files of the sealed stretches until Sync or Commit.
	unsynced []*os.File
	// renamed is set while the directory has changes that a checkpoint must not outlast.
	renamed bool
}

// start brings the output up to the checkpoint, and gives it up if that fails.
func (s *staged) start(p publisher, existing file.Existing, resume connector.Resume) error {
	s.publisher, s.renamed = p, true
	for _, step := range []func() error{
		func() error { return resume.Decode(ledgerFormat, &s.ledger) },
		func() error { return p.prepare(existing, len(resume.State) > 0) },
		s.work.occupy,
		s.Commit,
		p.settle,
		s.work.sweep,
		s.open, // This shows now, and not at the first row, that we may write here.
	} {
		if err := step(); err != nil {
			s.Abort()
			return err
		}
	}
	return nil
}

func (s *staged) next() stretch {
	return stretch{Attempt: s.work.attempt, Number: s.ledger.Last + 1, Offset: s.ledger.Bytes}
}

func (s *staged) open() (err error) {
	s.current, err = os.OpenFile(s.work.pathOf(s.next()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, s.mode)
	if err == nil && s.compressor != nil {
		s.compressor.Reset(s.current)
	}
	return err
}

func (s *staged) Write(lines []byte) (err error) {
	if s.current == nil {
		if err := s.open(); err != nil {
			return err
		}
	}
	if s.dirty = true; s.compressor != nil {
		_, err = s.compressor.Write(lines)
	} else {
		_, err = s.current.Write(lines)
	}
	return err
}

func (s *staged) Seal() ([]byte, error) {
	if s.dirty {
		if s.compressor != nil {
			if err := s.compressor.Close(); err != nil {
				return nil, err
			}
		}
		info, err := s.current.Stat()
		if err != nil {
			return nil, err
		}
		sealed := s.next()
		sealed.Bytes = info.Size()
		s.ledger.Last, s.ledger.Bytes = sealed.Number, sealed.Offset+sealed.Bytes
		s.ledger.Sealed, s.unsynced = append(s.ledger.Sealed, sealed), append(s.unsynced, s.current)
		s.current, s.dirty, s.renamed = nil, false, true
	}
	if !s.work.resumable() {
		return nil, nil
	}
	return connector.EncodeState(ledgerFormat, s.ledger)
}

// Sync also covers the last commit, whose stretches the coming checkpoint no longer holds.
func (s *staged) Sync() error {
	for _, sealed := range s.unsynced {
		if err := sealed.Sync(); err != nil {
			return err
		}
	}
	if err := s.publisher.settle(); err != nil || !s.renamed {
		return err
	}
	s.renamed = false
	return s.work.directory.Sync()
}

func (s *staged) Commit() error {
	for ; len(s.unsynced) > 0; s.unsynced = s.unsynced[1:] {
		if err := s.unsynced[0].Close(); err != nil {
			return err
		}
	}
	for ; len(s.ledger.Sealed) > 0; s.ledger.Sealed = s.ledger.Sealed[1:] {
		if err := s.publisher.publish(s.ledger.Sealed[0]); err != nil {
			return err
		}
		s.renamed = true
	}
	return nil
}

// flush publishes all that has been written.
func (s *staged) flush() error {
	if _, err := s.Seal(); err != nil {
		return err
	}
	return s.Commit()
}

func (s *staged) Close() error {
	steps := []func() error{s.flush, s.publisher.finish}
	if s.work.resumable() { // Rows that no checkpoint holds are the next attempt's to write.
		steps = []func() error{s.publisher.finish, s.Sync, s.work.sweep}
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	s.Abort()
	return nil
}

// Abort does what it can: the next run clears what cannot be removed now.
func (s *staged) Abort() {
	if s.current != nil {
		_, _ = s.current.Close(), remove(s.current.Name())
	}
	for _, sealed := range s.unsynced {
		_ = sealed.Close()
	}
	if !s.work.resumable() {
		for _, sealed := range s.ledger.Sealed {
			_ = remove(s.work.pathOf(sealed))
		}
	}
	s.current, s.ledger.Sealed = nil, nil // The names may be another run's from now on.
	s.work.close()
}
