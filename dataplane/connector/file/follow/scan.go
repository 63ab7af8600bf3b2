package follow

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/pipeline"
)

// A follower looks for new files every scanInterval, or less often if that
// would take more than one part in scanShare of the time.
const (
	scanInterval = 50 * time.Millisecond
	scanShare    = 50
)

// scan matches the URL again if that is due, and keeps any failure for Read.
func (f *follower) scan() {
	began := time.Now()
	if f.failure != nil || began.Before(f.nextScan) {
		return
	}
	f.failure = f.reconcile()
	f.earliestScan = began.Add(max(scanInterval, scanShare*time.Since(began)))
	if f.nextScan = f.earliestScan; f.doze.asleep {
		f.nextScan = f.nextScan.Add(dozingScans)
	}
}

// match returns the regular files that url stands for, which need not be any.
func (f *follower) match(url string) ([]file.Input, error) {
	inputs, err := file.Match(url, f.skip)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, file.ErrNoMatch) {
		return nil, nil
	}
	return slices.DeleteFunc(inputs, func(in file.Input) bool { return !in.Regular() }), err
}

func (f *follower) reconcile() error {
	inputs, err := f.match(f.url)
	if err != nil {
		return err
	}
	known := make(map[file.Identity]*tail, len(f.tails))
	for _, t := range f.tails {
		known[t.identity] = t
	}
	var fresh []file.Input
	var cutOff []*tail
	matched := make(map[file.Identity]bool, len(inputs))
	for _, in := range inputs {
		id := file.IdentityOf(in.Info)
		if matched[id] {
			continue
		}
		matched[id] = true
		t := known[id]
		if t == nil {
			fresh = append(fresh, in)
			continue
		}
		// A pipeline that is behind may not read the file before it is truncated again.
		if t.lines.Name = in.Path; in.Info.Size() != t.size && !t.archived && !t.spent && (t.truncated() || !t.keepsHead()) {
			cutOff = append(cutOff, t)
		} else {
			f.measure(t, in.Info.Size())
		}
		f.noteDate(in.Info.ModTime())
	}
	for id, t := range known {
		if gone := !matched[id]; gone != t.gone {
			// Its writer may have it open yet, so it gets a full silence before it is given up.
			t.gone, t.ending, t.goneAt, t.heard, t.retry = gone, false, t.size, f.clock, 0
			f.noteTurnover()
		}
	}
	if len(cutOff) == 0 {
		return f.admit(fresh)
	}
	for _, t := range cutOff {
		f.outliveTruncation(t)
	}
	return f.reconcile()
}

func (f *follower) noteDate(date time.Time) {
	if date.After(f.newest) {
		f.newest = date
	}
}

// add starts to follow a file, unless it has moved since it was matched: the next scan finds it then.
func (f *follower) add(in file.Input) error {
	t, err := openTail(in, f.source)
	if t != nil {
		t.partition, t.heard = f.partitions, f.clock
		t.keepsHead()
		f.measure(t, in.Info.Size())
		f.noteDate(in.Info.ModTime())
		f.noteTurnover()
		f.partitions++
		f.tails = append(f.tails, t)
		f.news = append(f.news, connector.Chunk{Name: in.Path, Partition: t.partition, News: connector.Found})
	}
	return err
}

// openTail returns nil for a file that has moved since it was matched.
func openTail(in file.Input, read *pipeline.Read) (*tail, error) {
	opened, err := os.Open(in.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if info, err := opened.Stat(); err != nil || !os.SameFile(info, in.Info) {
		return nil, errors.Join(err, opened.Close())
	}
	t := &tail{file: opened, read: read, identity: file.IdentityOf(in.Info)}
	t.rewind(in.Path)
	return t, nil
}
