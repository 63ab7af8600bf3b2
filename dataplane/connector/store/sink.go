package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/compression"
	"github.com/tsalps/tsalps/dataplane/connector/file/parts"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	ledgerFormat = "stored output 1"
	// uploadBytes is the size at which rows are sent without waiting for a seal, and uploadsAtOnce how many such go at once.
	uploadBytes   = 32 << 20
	uploadsAtOnce = 2
	// bulkBytes is the size from which a piece gets all its memory at once, since doubling would take four times as much.
	bulkBytes = 2 << 20
	// amplePartBytes is the size from which a part is not held back to grow.
	amplePartBytes = 8 << 20
	// tidyingTime is how long a sink that has ended may take to remove its hidden files.
	tidyingTime = 900 * time.Millisecond
)

// draft is a file that does not show yet. Its rows are in pieces, which are hidden files that never change.
type draft struct {
	// Number is set once it is complete.
	Number int
	Pieces []Entry
}

// ledger is the state of a sink in a checkpoint.
type ledger struct {
	Parts parts.Numbering
	// Sealed holds the complete drafts that may not have been published, and Open the one that grows.
	Sealed []draft
	Open   draft
}

// sink writes a directory of parts, or one file, in a store.
//
// Each checkpoint puts its rows in a piece, and only some complete a draft. A draft is published when a
// checkpoint has it as complete, so every attempt that publishes it puts the same rows under the same name.
type sink struct {
	*workspace
	envelope format.Envelope
	roll     time.Duration
	// ready is closed once the ledger is up to date, or else failure is set.
	ready   chan struct{}
	failure error

	// rows is the next piece. compressor is nil for plain output, and otherwise makes each piece a whole archive.
	rows       *bytes.Buffer
	compressor compression.Writer
	// begun says that the open draft has rows, and dirty that some of them are in no piece yet.
	begun, dirty bool
	// complete holds the drafts completed since the last seal, the last of them at rolled.
	complete []draft
	rolled   time.Time

	// spare has a buffer for each full piece that may still be sent.
	spare chan *bytes.Buffer
	// sending has the outcomes of the pieces since the last seal, and sealed of those before it.
	sending, sealed []chan error
}

// Create returns a sink for a file or, if the URL ends in a slash, for a directory of part files.
// It closes the store. Its calls return once ctx is done.
func Create(
	ctx context.Context, to *Patient, write *pipeline.Write, envelope format.Envelope,
	existing file.Existing, resume connector.Resume,
) (connector.Sink, error) {
	s := &sink{
		workspace: newWorkspace(ctx, to, strings.TrimPrefix(write.URL, to.Root), envelope.Extension, resume),
		envelope:  envelope, roll: write.Roll,
		ready: make(chan struct{}), rows: new(bytes.Buffer), spare: make(chan *bytes.Buffer, uploadsAtOnce),
	}
	for range uploadsAtOnce {
		s.spare <- new(bytes.Buffer)
	}
	var err error
	s.compressor, err = compression.NewWriter(compression.Of(write.URL), nil)
	if file.IsDirectoryURL(write.URL) {
		s.compressor = nil
	}
	if err = cmp.Or(err, resume.Decode(ledgerFormat, &s.ledger)); err != nil {
		s.release()
		return nil, file.Cannot("write", write.URL, err)
	}
	s.begun = len(s.ledger.Open.Pieces) > 0
	go func() {
		defer close(s.ready)
		s.failure = s.occupy(existing, len(resume.State) > 0)
	}()
	if to.AwaitStart(s.ready) && s.failure != nil {
		s.Abort()
		return nil, s.failure
	}
	return s, nil
}

func (s *sink) started() error {
	<-s.ready
	return s.failure
}

func (s *sink) Write(rows []byte) error {
	if err := s.started(); err != nil || len(rows) == 0 {
		return err
	}
	if s.name != "" && s.ledger.Parts.Last > 0 {
		return s.cannot(errors.New("it is complete, and nothing can be added to a file there; write to a new path"))
	}
	if !s.begun {
		rows = s.envelope.Open(rows)
	}
	if s.add(rows); s.rows.Len() < uploadBytes {
		if s.rows.Len() > bulkBytes && s.rows.Cap() < uploadBytes {
			s.rows.Grow(uploadBytes + bulkBytes - s.rows.Len())
		}
		return nil
	}
	var next *bytes.Buffer
	select {
	case next = <-s.spare:
	case <-s.ctx.Done():
		return context.Cause(s.ctx)
	}
	if s.name == "" {
		s.add([]byte(s.envelope.Tail))
		defer s.completeDraft()
	}
	s.upload(next, s.spare)
	return nil
}

// add cannot fail, since it only writes to memory.
func (s *sink) add(content []byte) {
	switch {
	case s.compressor == nil:
		s.rows.Write(content)
	case !s.dirty:
		s.compressor.Reset(s.rows)
		fallthrough
	default:
		_, _ = s.compressor.Write(content)
	}
	s.begun, s.dirty = true, true
}

// upload starts to send the rows as a piece, and goes on in next. The piece's buffer then goes to reuse, unless that is nil.
func (s *sink) upload(next *bytes.Buffer, reuse chan<- *bytes.Buffer) {
	if s.compressor != nil {
		_ = s.compressor.Close() // It writes to memory.
	}
	rows, outcome := s.rows, make(chan error, 1)
	piece := Entry{Path: s.nextHiddenPath(), Size: int64(rows.Len())}
	s.rows, s.dirty, s.sending = next, false, append(s.sending, outcome)
	s.ledger.Open.Pieces = append(s.ledger.Open.Pieces, piece)
	s.uploads.Go(func() {
		outcome <- s.put(piece.Path, rows.Bytes())
		if rows.Reset(); reuse != nil {
			reuse <- rows
		}
	})
}

func (s *sink) completeDraft() {
	s.ledger.Parts.Last++
	s.complete = append(s.complete, draft{Number: s.ledger.Parts.Last, Pieces: s.ledger.Open.Pieces})
	s.ledger.Open, s.begun, s.rolled = draft{}, false, time.Now()
}

func (s *sink) finishDraft() {
	if s.envelope.Tail != "" {
		s.add([]byte(s.envelope.Tail))
	}
	if s.dirty {
		s.upload(new(bytes.Buffer), nil)
	}
	s.completeDraft()
}

// Conclude completes the last part. One file has to wait for the end of the input, and is then made even without rows.
func (s *sink) Conclude(finished bool) error {
	if err := s.started(); err != nil {
		return err
	}
	s.concluded = finished
	if s.name != "" && finished && !s.begun && s.ledger.Parts.Last == 0 {
		s.add([]byte(s.envelope.Head))
	}
	if s.begun && (s.name == "" || finished) {
		s.finishDraft()
	}
	return nil
}

func (s *sink) Seal() ([]byte, error) {
	if err := s.started(); err != nil {
		return nil, err
	}
	size := SizeOf(s.ledger.Open.Pieces) + int64(s.rows.Len())
	if s.name == "" && s.begun && (size >= amplePartBytes || time.Since(s.rolled) >= s.roll) {
		s.finishDraft()
	} else if s.dirty && s.resumable {
		s.upload(new(bytes.Buffer), nil)
	}
	s.ledger.Sealed, s.complete = append(s.ledger.Sealed, s.complete...), nil
	s.sealed, s.sending = append(s.sealed, s.sending...), nil
	if !s.resumable {
		return nil, nil
	}
	return connector.EncodeState(ledgerFormat, s.ledger)
}

func (s *sink) Sync() (err error) {
	for _, outcome := range s.sealed {
		err = cmp.Or(err, <-outcome)
	}
	s.sealed = nil
	return err
}

func (s *sink) Commit() error {
	if err := s.Sync(); err != nil {
		return err
	}
	return s.publishSealed()
}

func (s *sink) Close() error {
	s.Abort()
	return nil
}

func (s *sink) Abort() {
	s.stop()
	<-s.ready
	s.release()
}
