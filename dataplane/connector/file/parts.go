package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"unicode"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	partInProgress = ".part-in-progress"
	partDigits     = 6
)

// parts publishes each stretch as the part file of its number. That is one rename of a
// file whose name is never used again, so it happens once however many attempts try it.
type parts struct {
	*staged
	format pipeline.Format
	// superseded names an earlier run's parts, which go when this run first has something to show.
	superseded []string
}

func createParts(url string, format pipeline.Format, existing Existing, resume connector.Resume) (connector.Sink, error) {
	work, err := openWorkspace(url, partInProgress, resume)
	if err != nil {
		return nil, err
	}
	p := &parts{staged: &staged{work: work}, format: format}
	if err := p.start(p, existing, resume); err != nil || !work.resumable() {
		return p.staged, err
	}
	if err = os.WriteFile(work.markPath(), nil, fileMode); err != nil {
		p.Abort()
	}
	return p.staged, err
}

func (p *parts) prepare(existing Existing, resumed bool) error {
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
	last := 0
	for _, name := range names {
		last = max(last, partNumber(name))
	}
	switch {
	case resumed && last > p.ledger.Last:
		return fmt.Errorf("it holds part %d, and the checkpoint ends at part %d; move the later parts away", last, p.ledger.Last)
	case resumed:
		err = p.checkSealed()
	case existing == Replace:
		p.ledger.Superseded = last
		if p.work.resumable() { // A frozen attempt may yet remove the old names, so they are not used again.
			p.ledger.Last = last
		}
	case existing == Refuse && last > 0 && !p.work.isMarked():
		return errors.New("it holds the part files of an earlier run; " +
			"move them or choose another directory; tsalps run also takes --overwrite to replace them, or --append")
	default:
		p.ledger.Last = last
	}
	for _, name := range names {
		if number := partNumber(name); 0 < number && number <= p.ledger.Superseded {
			p.superseded = append(p.superseded, name)
		}
	}
	return err
}

// checkSealed makes sure that the checkpoint's rows are here. In a directory that
// has the pipeline's mark, a part that is missing was published and then taken by a reader.
func (p *parts) checkSealed() error {
	for _, s := range p.ledger.Sealed {
		name := partName(s.Number, p.format)
		if p.work.isMarked() || exists(p.work.pathOf(s)) {
			continue
		}
		if info, err := os.Stat(p.work.path(name)); err != nil || info.Size() != s.Bytes {
			return fmt.Errorf("the rows that the checkpoint has for %s are not there; every worker must see the same directory, "+
				"and if you emptied it, create the file %q to go on", name, p.work.markPath())
		}
	}
	return nil
}

func (p *parts) publish(s stretch) error {
	// The old parts go first, so that a reader never sees two runs mixed.
	if err := p.removeSuperseded(); err != nil {
		return err
	}
	work, part := p.work.pathOf(s), p.work.path(partName(s.Number, p.format))
	if exists(part) && exists(work) {
		return fmt.Errorf("something else has written %q; move it away", part)
	}
	err := os.Rename(work, part)
	if errors.Is(err, fs.ErrNotExist) && p.work.resumable() && (s.Attempt < p.work.attempt || exists(part)) {
		return nil // Another attempt has published it.
	}
	return err
}

func (p *parts) removeSuperseded() error {
	for _, name := range p.superseded {
		if err := remove(p.work.path(name)); err != nil {
			return err
		}
	}
	p.superseded, p.ledger.Superseded = nil, 0
	return nil
}

func (*parts) settle() error { return nil }

// finish lets a run with no rows supersede the earlier one too.
func (p *parts) finish() error { return p.removeSuperseded() }

// partName sorts as number does: a letter before the digits says how many more than usual there are.
func partName(number int, format pipeline.Format) string {
	digits := fmt.Sprintf("%0*d", partDigits, number)
	if extra := len(digits) - partDigits; extra > 0 {
		digits = string(rune('a'+extra-1)) + digits
	}
	if format == pipeline.JSON {
		return "part-" + digits + ".jsonl"
	}
	return "part-" + digits + ".txt"
}

// partNumber is the inverse of partName. It returns 0 for any other name.
func partNumber(name string) int {
	number, err := strconv.Atoi(strings.TrimFunc(name, func(r rune) bool { return !unicode.IsDigit(r) }))
	if err != nil || name != partName(number, pipeline.JSON) && name != partName(number, pipeline.Lines) {
		return 0
	}
	return number
}
