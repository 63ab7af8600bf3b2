package follow

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/cutter"
)

const positionFormat = "followed files 1"

type position struct {
	Files []followed
	// Partitions counts the partition numbers handed out.
	Partitions int
	News       []connector.Chunk
	// Newest is the latest date of any text that had been followed. It is zero if that is not known.
	Newest time.Time
}

// followed is the place of one tail.
type followed struct {
	Path      string
	Identity  file.Identity
	Partition int
	At        cutter.Bookmark
	// Unread is how many bytes the file was known to have after At.
	Unread int64
}

func (f *follower) Position() ([]byte, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	saved := position{Files: make([]followed, 0, len(f.tails)), Partitions: f.partitions, Newest: f.newest}
	saved.News = append(saved.News, f.news...)
	for _, t := range f.tails {
		place := t.place()
		switch {
		case t.lines.Ended() && t.ending:
			saved.News = append(saved.News, place.news(connector.Idle))
			continue
		case t.lines.Ended() || t.spent: // It was truncated, and starts again.
			place.At, place.Unread = cutter.Bookmark{}, 0
		}
		saved.Files = append(saved.Files, place)
	}
	return connector.EncodeState(positionFormat, saved)
}

func (t *tail) place() followed {
	return followed{
		Path: t.lines.Name, Identity: t.identity, Partition: t.partition,
		At: t.lines.Bookmark(), Unread: max(t.size-t.offset, 0) + int64(t.lines.Held()),
	}
}

func (*follower) Release([]byte) {}

func (place followed) news(news connector.News) connector.Chunk {
	return connector.Chunk{Name: place.Path, Partition: place.Partition, News: news}
}

// loss tells, by way of the rejects, of text that went before it could be read.
func (place followed) loss() connector.Chunk {
	return connector.Chunk{
		Text: []byte{'\n'}, Lines: 1, Name: place.Path, FirstLine: place.At.Lines + 1, Partition: place.Partition,
		Unreadable: fmt.Sprintf("the file was removed or truncated with at least %d bytes unread", place.Unread),
	}
}

// Warnings tells of a URL that has never matched, and of the files that may have grown before they vanished.
// Nothing says that they did, so they are no rejects.
func (f *follower) Warnings() []string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.partitions == 0 {
		return []string{fmt.Sprintf("no file matches %q yet; check the path, unless one is still to come", f.url)}
	}
	if len(f.vanished) == 0 {
		return nil
	}
	which := strconv.Quote(f.vanished[0])
	if len(f.vanished) > 1 {
		which = fmt.Sprintf("each of %d files, such as %s,", len(f.vanished), which)
	}
	return []string{which + " was removed or truncated after the last checkpoint, so any lines that it got after that are lost"}
}

// restore finds the files of a position again. The first scan adds those that are new.
func (f *follower) restore(resume connector.Resume) error {
	var saved position
	if err := resume.Decode(positionFormat, &saved); err != nil {
		return file.Cannot("read", f.url, err)
	}
	f.partitions, f.news, f.newest = saved.Partitions, saved.News, saved.Newest
	if len(saved.Files) == 0 {
		return nil
	}
	matched, err := f.match(f.url)
	if err != nil {
		return err
	}
	s := &search{follower: f, missing: saved.Files, taken: map[file.Identity]bool{}}
	s.find(matched)
	s.find(f.rotated(s.missing))
	for i, place := range s.missing {
		if place.Unread > 0 {
			f.news = append(f.news, place.loss())
		} else {
			f.vanished = append(f.vanished, place.Path)
		}
		s.missing[i].At = cutter.Bookmark{}
	}
	// What has the name of a file that was not found is that file, truncated or replaced.
	s.pair(matched, sameName)
	for _, place := range s.missing {
		f.news = append(f.news, place.news(connector.Idle))
	}
	return cmp.Or(s.failure, f.addMissed(&saved))
}
