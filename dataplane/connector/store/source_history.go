package store

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file/cutter"
)

const historyFormat = "stored files 1"

// history is what a source has read, and its position.
type history struct {
	// Partition is that of the followed file being read, or else of the next.
	Partition int
	// Lines counts the lines of this loop.
	Lines int64
	// Visits is set only while the history is encoded, since a map has no order.
	Visits []visit

	visits map[uint64]visit
	// encoded is nil if there has been a change since it was made.
	encoded []byte
}

// visit is how far one file has been read. There may be very many, so it holds only hashes once it is finished.
type visit struct {
	Key uint64
	// Path is set until the file is finished, and Version from then on.
	Path    string
	Version uint64
	At      cutter.Bookmark
	// Alike stands for the Preamble of the visit before, since that may be a whole schema.
	Alike bool
}

func (h *history) restore(resume connector.Resume) error {
	err := resume.Decode(historyFormat, h)
	for i := range h.Visits {
		v := &h.Visits[i]
		if v.Alike && i > 0 {
			v.At.Preamble, v.Alike = h.Visits[i-1].At.Preamble, false
		}
		h.note(*v)
	}
	h.Visits, h.Partition = nil, max(h.Partition, gate+1)
	return err
}

func (h *history) encode() (_ []byte, err error) {
	if h.encoded == nil {
		saved := *h
		saved.Visits = slices.SortedFunc(maps.Values(h.visits), func(a, b visit) int { return cmp.Compare(a.Key, b.Key) })
		for i := len(saved.Visits) - 1; i > 0; i-- {
			if v := &saved.Visits[i]; v.At.Preamble != "" && v.At.Preamble == saved.Visits[i-1].At.Preamble {
				v.At.Preamble, v.Alike = "", true
			}
		}
		h.encoded, err = connector.EncodeState(historyFormat, saved)
	}
	return h.encoded, err
}

func (h *history) note(v visit) {
	if h.visits == nil {
		h.visits = map[uint64]visit{}
	}
	h.visits[v.Key], h.encoded = v, nil
}

// advance notes a chunk that has been cut from a file.
func (h *history) advance(file *roundFile, lines int) {
	if h.Lines += int64(lines); file.lines.Ended() {
		h.finish(file, true)
	} else {
		h.note(visit{Key: file.key, Path: file.Path, At: file.lines.Bookmark()})
	}
}

// finish keeps the place of a file's end only if it may be read on from there.
func (h *history) finish(file *roundFile, mayGrow bool) {
	finished := visit{Key: file.key, Version: xxh3.HashString(file.Version)}
	if mayGrow {
		finished.At = file.lines.Bookmark()
	}
	h.note(finished)
}

func (h *history) nextPartition() { h.Partition, h.encoded = h.Partition+1, nil }

// forget returns how many lines of the file had been read.
func (h *history) forget(path string) (lines int64) {
	key := xxh3.HashString(path)
	lines, h.encoded = h.visits[key].At.Lines, nil
	delete(h.visits, key)
	return lines
}

// compare returns the listed files that have something to read, those that were begun first, and
// the paths that were begun and are gone. A finished file is read again only if it is followed and has changed.
func (h *history) compare(listed []Entry, followed bool) (unread []*roundFile, lost []string) {
	var begun []*roundFile
	present := make(map[uint64]bool, len(listed))
	for _, entry := range listed {
		key := xxh3.HashString(entry.Path)
		present[key] = true
		switch v, visited := h.visits[key]; {
		case v.Path != "":
			begun = append(begun, &roundFile{Entry: entry, key: key, goal: v.At})
		case !visited || followed && v.Version != xxh3.HashString(entry.Version):
			unread = append(unread, &roundFile{Entry: entry, key: key, goal: v.At})
		}
	}
	for key, v := range h.visits {
		switch {
		case present[key]:
		case v.Path != "":
			lost = append(lost, v.Path)
		default:
			delete(h.visits, key)
			h.encoded = nil
		}
	}
	return append(begun, unread...), lost
}
