package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/tsalps/tsalps/pipeline"
)

const (
	// partInProgress can be one fixed name because the directory is locked.
	partInProgress = ".part-in-progress"
	partDigits     = 6
)

// parts writes a directory of part files, one for each commit that has rows.
type parts struct {
	// directory is open for the sake of its lock.
	directory *os.File
	format    pipeline.Format
	// current is nil until the next part has rows.
	current *os.File
	// number is that of the last part published.
	number int
	// superseded names an earlier run's parts, which go when this run first has something to show.
	superseded []string
}

func createParts(url string, format pipeline.Format, existing Existing) (*parts, error) {
	if err := os.MkdirAll(resolve(url), directoryMode); err != nil {
		return nil, err
	}
	directory, err := claim(url, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	p := &parts{directory: directory, format: format}
	if err := p.prepare(existing); err != nil {
		p.Abort()
		return nil, err
	}
	return p, nil
}

func (p *parts) prepare(existing Existing) error {
	names, err := p.directory.Readdirnames(0)
	if err != nil {
		return err
	}
	for _, name := range names {
		number := partNumber(name)
		switch {
		case number == 0:
		case existing == Refuse:
			return errors.New("it holds the part files of an earlier run; " +
				"give tsalps run --overwrite to replace them or --append to add to them")
		case existing == Replace:
			p.superseded = append(p.superseded, name)
		default:
			p.number = max(p.number, number)
		}
	}
	// This clears a killed run's leftover, and shows now and not at the first row that we may write here.
	if err := p.remove(partInProgress); err != nil {
		return err
	}
	if err := p.startPart(); err != nil {
		return err
	}
	return p.discardPart()
}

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

// path does not clean the directory's name, which would change where a ".." after a link leads.
func (p *parts) path(name string) string { return p.directory.Name() + name }

func (p *parts) remove(name string) error {
	if err := os.Remove(p.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (p *parts) startPart() (err error) {
	p.current, err = os.OpenFile(p.path(partInProgress), os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	return err
}

func (p *parts) discardPart() error {
	if p.current == nil {
		return nil
	}
	_ = p.current.Close() // Its content is not wanted.
	p.current = nil
	return p.remove(partInProgress)
}

func (p *parts) Write(lines []byte) error {
	if p.current == nil {
		if err := p.startPart(); err != nil {
			return err
		}
	}
	_, err := p.current.Write(lines)
	return err
}

func (p *parts) Commit() error {
	if p.current == nil {
		return nil
	}
	if err := p.current.Close(); err != nil {
		return err
	}
	// The old parts go first, so that a reader never sees two runs mixed.
	if err := p.removeSuperseded(); err != nil {
		return err
	}
	if err := os.Rename(p.path(partInProgress), p.path(partName(p.number+1, p.format))); err != nil {
		return err
	}
	p.current = nil
	p.number++
	return nil
}

func (p *parts) removeSuperseded() error {
	for _, name := range p.superseded {
		if err := p.remove(name); err != nil {
			return err
		}
	}
	p.superseded = nil
	return nil
}

// Close follows a Commit, which guardedSink sees to. A run with no rows supersedes the earlier one too.
func (p *parts) Close() error { return errors.Join(p.removeSuperseded(), p.directory.Close()) }

func (p *parts) Abort() {
	_ = p.discardPart() // The next run clears what cannot be removed now.
	_ = p.directory.Close()
}
