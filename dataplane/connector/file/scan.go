package file

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
)

// A follower looks for new files every scanInterval, or less often if that
// would take more than one part in scanShare of the time.
const (
	scanInterval = 50 * time.Millisecond
	scanShare    = 50
)

// identity stays with a file when it is renamed. No other file can get it while this one is open.
type identity struct{ device, inode uint64 }

func identityOf(info fs.FileInfo) identity {
	stat := info.Sys().(*syscall.Stat_t)
	return identity{uint64(stat.Dev), stat.Ino} //nolint:unconvert // Dev is narrower on macOS.
}

// scan matches the URL again if that is due, and keeps any failure for Read.
func (f *follower) scan() {
	began := time.Now()
	if f.failure != nil || began.Before(f.nextScan) {
		return
	}
	f.failure = f.reconcile()
	f.nextScan = began.Add(max(scanInterval, scanShare*time.Since(began)))
}

func (f *follower) reconcile() error {
	inputs, err := match(f.url, f.skip)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errNoMatch) {
		return err
	}
	known := make(map[identity]*tail, len(f.tails))
	for _, t := range f.tails {
		known[t.identity] = t
	}
	matched := make(map[identity]bool, len(inputs))
	for _, in := range inputs {
		id := identityOf(in.info)
		if matched[id] || !in.regular() {
			continue
		}
		matched[id] = true
		if t := known[id]; t != nil {
			t.lines.name = in.path
			f.measure(t, in.info.Size())
		} else if err := f.add(in); err != nil {
			return cannot("read", in.path, err)
		}
	}
	for id, t := range known {
		if gone := !matched[id]; gone != t.gone {
			// Its writer may have it open yet, so it gets a full silence before it is given up.
			t.gone, t.ending, t.heard, t.retry = gone, false, f.clock, 0
		}
	}
	return nil
}

// add starts to follow a file, unless it has moved since it was matched: the next scan finds it then.
func (f *follower) add(in input) error {
	opened, err := os.Open(in.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if info, err := opened.Stat(); err != nil || !os.SameFile(info, in.info) {
		return errors.Join(err, opened.Close())
	}
	t := &tail{file: opened, identity: identityOf(in.info), partition: f.partitions, heard: f.clock}
	t.rewind(in.path)
	f.measure(t, in.info.Size())
	f.partitions++
	f.tails = append(f.tails, t)
	f.news = append(f.news, connector.Chunk{Name: in.path, Partition: t.partition, News: connector.Found})
	return nil
}
