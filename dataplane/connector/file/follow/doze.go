package follow

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector/file"
)

const (
	// dozingScans is how often a follower that the system is to wake looks all the same, for changes of which that tells nothing.
	dozingScans = 2 * time.Second
	// From busyLines in idleAfter, an alarm for each costs about as much as polling, which takes several at once.
	busyLines = int(idleAfter / (5 * quickestPoll))
)

// doze is how a follower whose files are calm leaves it to the system to tell of their changes.
type doze struct {
	// watcher is nil if there is none.
	watcher *Watcher
	alarm   chan struct{}
	// calm says that few lines came in the last period of idleAfter, and that no file came or went.
	calm bool
	// began is when the present period did, by the follower's clock, and lines counts those since.
	began time.Duration
	lines int
	// watches is nil while the follower polls. refused says that it goes on so during this calm.
	watches []watched
	refused bool
	// asleep is set while all files are both watched and idle. The follower then hardly scans.
	asleep bool
}

// settle has the follower poll, doze or sleep, as its files allow.
func (f *follower) settle() {
	d := &f.doze
	if d.lines >= busyLines || len(f.suspects) > 0 || slices.ContainsFunc(f.tails, func(t *tail) bool { return t.gone }) {
		f.unsettle()
	} else if f.clock-d.began >= idleAfter {
		d.calm, d.began, d.lines = true, f.clock, 0
	}
	silent := (f.partitions > 0 || f.saidEmpty) && !slices.ContainsFunc(f.tails, func(t *tail) bool { return !t.idle })
	select {
	case <-d.alarm: // A Read that always has text from one file never waits for it.
		f.hasten()
	default:
	}
	if d.asleep && !silent {
		f.hasten()
	}
	if d.calm && d.watcher != nil && d.watches == nil && !d.refused {
		if d.refused = !f.watch(); d.refused {
			f.unwatch()
		}
		f.nextScan = time.Time{} // Something may have changed before it was watched.
	}
	d.asleep = silent && d.watches != nil
}

// unsettle has the follower poll until it has been calm for a whole period.
func (f *follower) unsettle() {
	f.unwatch()
	d := &f.doze
	d.calm, d.refused, d.began, d.lines = false, false, f.clock, 0
}

// watch reports whether all that could change is watched. A pattern among directories cannot be.
func (f *follower) watch() bool {
	add := func(path string, isDirectory bool, name string) bool {
		key, ok := f.doze.watcher.add(path, isDirectory, name, f.doze.alarm)
		if ok {
			f.doze.watches = append(f.doze.watches, key)
		}
		return ok
	}
	url := file.Unescaped(f.url)
	directory, name := filepath.Dir(url), filepath.Base(url)
	if info, err := os.Stat(url); err == nil && info.IsDir() {
		directory, name = url, ""
	} else if file.IsGlob(name) {
		name = ""
	}
	return add(directory, true, name) && !slices.ContainsFunc(f.tails, func(t *tail) bool { return !add(t.lines.Name, false, "") })
}

func (f *follower) unwatch() {
	if d := &f.doze; d.watches != nil {
		d.watcher.remove(d.watches, d.alarm)
		d.watches, d.asleep = nil, false
		f.hasten()
	}
}

// stir takes an alarm.
func (f *follower) stir() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.hasten()
}

// hasten has the follower look as soon as it would have with nothing watched.
func (f *follower) hasten() {
	if f.nextScan.After(f.earliestScan) {
		f.nextScan = f.earliestScan
	}
	for _, t := range f.tails {
		if !t.idle {
			t.retry = min(t.retry, t.earliestRetry)
		}
	}
}
