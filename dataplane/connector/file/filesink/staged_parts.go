package filesink

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/parts"
	"github.com/tsalps/tsalps/dataplane/format"
)

// stagedParts publishes each stretch as the part file of its number. That is one rename of a
// file whose name is never used again, so it happens once however many attempts try it.
type stagedParts struct {
	*staged
	extension string
	// superseded names an earlier run's parts, which go when this run first has something to show.
	superseded []string
}

func createParts(url string, envelope format.Envelope, existing file.Existing, resume connector.Resume) (connector.Sink, error) {
	work, err := openWorkspace(url, parts.InProgress, resume)
	if err != nil {
		return nil, err
	}
	p := &stagedParts{staged: &staged{work: work, mode: fileMode}, extension: envelope.Extension}
	sink := &fileEachStretch{headWriter{Sink: p.staged, envelope: envelope}}
	if err := p.start(p, existing, resume); err != nil || !work.resumable() {
		return sink, err
	}
	if err = os.WriteFile(work.markPath(), nil, fileMode); err != nil {
		p.Abort()
	}
	return sink, err
}

func (p *stagedParts) prepare(existing file.Existing, resumed bool) error {
	// The attempts of a pipeline share their lock, so one that is frozen keeps out only other runs.
	kind := syscall.LOCK_EX
	if p.work.resumable() {
		kind = syscall.LOCK_SH
	}
	if !lock(p.work.directory, kind) {
		return errBusy
	}
	names, err := p.work.names()
	if err != nil {
		return err
	}
	start := parts.Takeover{Existing: existing, Resumable: p.work.resumable(), Resumed: resumed, Marked: p.work.isMarked()}
	numbering := parts.Numbering{Last: p.ledger.Last, Superseded: p.ledger.Superseded}
	if p.superseded, err = start.Admit(&numbering, names); err != nil {
		return err
	}
	p.ledger.Last, p.ledger.Superseded = numbering.Last, numbering.Superseded
	return p.checkSealed()
}

// checkSealed makes sure that the checkpoint's rows are here. In a directory that
// has the pipeline's mark, a part that is missing was published and then taken by a reader.
func (p *stagedParts) checkSealed() error {
	for _, s := range p.ledger.Sealed {
		name := parts.Name(s.Number, p.extension)
		if p.work.isMarked() || file.Exists(p.work.pathOf(s)) {
			continue
		}
		if info, err := os.Stat(p.work.path(name)); err != nil || info.Size() != s.Bytes {
			return fmt.Errorf("the rows that the checkpoint has for %s are not there; every worker must see the same directory, "+
				"and if you emptied it, create the file %q to go on", name, p.work.markPath())
		}
	}
	return nil
}

func (p *stagedParts) publish(s stretch) error {
	// The old parts go first, so that a reader never sees two runs mixed.
	if err := p.removeSuperseded(); err != nil {
		return err
	}
	work, part := p.work.pathOf(s), p.work.path(parts.Name(s.Number, p.extension))
	if file.Exists(part) && file.Exists(work) {
		return fmt.Errorf("something else has written %q; move it away", part)
	}
	err := os.Rename(work, part)
	if errors.Is(err, fs.ErrNotExist) && p.work.resumable() && (s.Attempt < p.work.attempt || file.Exists(part)) {
		return nil // Another attempt has published it.
	}
	return err
}

func (p *stagedParts) removeSuperseded() error {
	for _, name := range p.superseded {
		if err := remove(p.work.path(name)); err != nil {
			return err
		}
	}
	p.superseded, p.ledger.Superseded = nil, 0
	return nil
}

func (*stagedParts) settle() error { return nil }

// finish lets a run with no rows supersede the earlier one too.
func (p *stagedParts) finish() error { return p.removeSuperseded() }
