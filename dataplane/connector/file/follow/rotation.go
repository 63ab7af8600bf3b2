package follow

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/compression"
	"github.com/tsalps/tsalps/dataplane/connector/file/cutter"
)

// suspect is a new file that may be rotation's copy of a followed one. It is left unread until that shows.
type suspect struct {
	file.Input
	// changed is when its size was last seen to change.
	changed time.Time
}

// familyOf returns the path that rotation has added to: app.log for app.log.1, app.log.2.gz and app.log-20250301.
func familyOf(path string) string {
	path = filepath.Clean(path)
	path = path[:len(path)-len(compression.Of(path))]
	number := path[len(strings.TrimRight(path, "0123456789.-_")):]
	if separator := strings.IndexAny(number, ".-_"); separator >= 0 {
		return path[:len(path)-len(number)+separator]
	}
	return path
}

func isRotated(path string) bool { return familyOf(path) != filepath.Clean(path) }

// headOf returns the first bytes of content. Zeros before them are the hole that a
// writer leaves if it does not append, and goes on at its old offset in a truncated file.
func headOf(content io.Reader) (hole int64, head []byte) {
	buffered := bufio.NewReader(content)
	for {
		ahead, _ := buffered.Peek(headBytes) // A failure shows as a short head, and again when the file is read.
		zeros := len(ahead) - len(bytes.TrimLeft(ahead, "\x00"))
		if zeros == 0 {
			return hole, bytes.Clone(ahead)
		}
		_, _ = buffered.Discard(zeros)
		hole += int64(zeros)
	}
}

// originalsOf returns those tails of a file's family that it has the name and, as far as it goes, the head of a copy of.
func originalsOf(in file.Input, family []*tail) []*tail {
	originals := slices.DeleteFunc(slices.Clone(family), func(t *tail) bool {
		// Of a file that has been rotated, the only copy is an archive.
		return len(t.head) == 0 || t.archived || compression.Of(in.Path) == compression.None && isRotated(t.lines.Name)
	})
	if len(originals) == 0 || !isRotated(in.Path) {
		return nil
	}
	opened, err := os.Open(in.Path)
	if err != nil {
		return nil
	}
	defer opened.Close() //nolint:errcheck // It was only read.
	_, head := headOf(new(compression.Reader).Open(compression.Of(in.Path), opened))
	return slices.DeleteFunc(originals, func(t *tail) bool {
		return !bytes.HasPrefix(head, t.head) && !bytes.HasPrefix(t.head, head)
	})
}

func (f *follower) families() map[string][]*tail {
	families := map[string][]*tail{}
	for _, t := range f.tails {
		family := familyOf(t.lines.Name)
		families[family] = append(families[family], t)
	}
	return families
}

// admit follows the new files that are no suspects. Rotation ends by truncating or removing the
// original, and moveToCopy then takes the copy up. If that does not happen soon, it is a file of its own.
func (f *follower) admit(fresh []file.Input) error {
	earlier := f.suspects
	if f.suspects = nil; len(fresh) == 0 {
		return nil
	}
	f.suspects = map[file.Identity]suspect{}
	families := f.families()
	for _, in := range fresh {
		id, held := file.IdentityOf(in.Info), suspect{Input: in, changed: time.Now()}
		if known, ok := earlier[id]; ok && known.Info.Size() == in.Info.Size() {
			held.changed = known.changed
		}
		if slices.ContainsFunc(originalsOf(in, families[familyOf(in.Path)]), held.awaits) {
			f.suspects[id] = held
		} else if err := f.add(in); err != nil {
			return file.Cannot("read", in.Path, err)
		}
	}
	return nil
}

// awaits reports whether the rotation of original may still be under way.
func (s suspect) awaits(original *tail) bool {
	outgrown := compression.Of(s.Path) == compression.None && s.Info.Size() > original.size
	return original.gone || time.Since(s.changed) < idleAfter && !outgrown
}

// moveToCopy has the rest of t read from a copy among candidates, if there is one.
func (f *follower) moveToCopy(t *tail, candidates []file.Input) bool {
	candidates = slices.DeleteFunc(candidates, func(in file.Input) bool {
		return familyOf(in.Path) != familyOf(t.lines.Name) || in.Info.ModTime().Before(t.begun) ||
			len(originalsOf(in, []*tail{t})) == 0 || f.follows(in)
	})
	// An archive beside a plain copy may be half written.
	slices.SortFunc(candidates, func(a, b file.Input) int {
		return cmp.Or(cmp.Compare(compression.Of(a.Path), compression.Of(b.Path)), b.Info.ModTime().Compare(a.Info.ModTime()))
	})
	for _, in := range candidates {
		copied, _ := openTail(in, f.source) // One that cannot be read has nothing to offer.
		if copied == nil {
			continue
		}
		if at := t.lines.Bookmark(); copied.goOnFrom(at) != nil && !copied.endsBefore(at) {
			_ = copied.file.Close() // It was only read.
			continue
		}
		_ = t.file.Close() // It was only read.
		copied.partition, copied.idle, copied.held = t.partition, t.idle, t.held
		copied.size, copied.heard = in.Info.Size(), f.clock
		f.noteDate(in.Info.ModTime())
		f.tails[slices.Index(f.tails, t)], f.nextScan = copied, time.Time{}
		delete(f.suspects, copied.identity)
		return true
	}
	return false
}

func (f *follower) follows(in file.Input) bool {
	return slices.ContainsFunc(f.tails, func(t *tail) bool { return t.identity == file.IdentityOf(in.Info) })
}

// goOnFrom moves a new tail to a bookmark, if it has the text that the bookmark was set in.
func (t *tail) goOnFrom(at cutter.Bookmark) error {
	t.keepsHead()
	t.offset += t.lines.Resume(io.NewSectionReader(t.file, t.offset, math.MaxInt64-t.offset), at)
	return t.lines.ReachGoal()
}

// endsBefore moves to the end of a copy, and reports whether that lies before
// the bookmark. It does if lines were read that came between the copying and the truncation.
func (t *tail) endsBefore(at cutter.Bookmark) bool {
	const bufferBytes = 256 << 10
	t.rewind(t.lines.Name)
	t.keepsHead()
	for buffer := make([]byte, bufferBytes); t.lines.Bookmark().Bytes < at.Bytes; {
		if _, err := t.lines.Next(buffer); err != nil {
			return errors.Is(err, cutter.ErrNothingYet) && t.lines.Bookmark().Bytes > 0
		}
	}
	return false
}

// outliveTruncation goes on in a copy of a file that was truncated. Without one, it tells of what was lost.
func (f *follower) outliveTruncation(t *tail) {
	f.noteTurnover()
	siblings, _ := f.match(filepath.Dir(t.lines.Name)) // A directory that cannot be listed has nothing to offer.
	if f.moveToCopy(t, siblings) {
		return
	}
	if t.spent, t.retry = true, 0; t.size > t.offset {
		f.news = append(f.news, t.place().loss())
	}
}

// addMissed follows the files that were begun and rotated out of the pattern while nothing followed it.
func (f *follower) addMissed(saved *position) error {
	families := map[string]bool{}
	for _, place := range saved.Files {
		families[familyOf(place.Path)] = true
	}
	missed := slices.DeleteFunc(f.rotated(saved.Files), func(in file.Input) bool {
		return saved.Newest.IsZero() || !in.Info.ModTime().After(saved.Newest) || !isRotated(in.Path) || !families[familyOf(in.Path)]
	})
	slices.SortFunc(missed, func(a, b file.Input) int { return a.Info.ModTime().Compare(b.Info.ModTime()) })
	for _, in := range missed {
		if f.follows(in) || len(originalsOf(in, f.families()[familyOf(in.Path)])) > 0 {
			continue
		}
		if err := f.add(in); err != nil {
			return file.Cannot("read", in.Path, err)
		}
	}
	return nil
}
