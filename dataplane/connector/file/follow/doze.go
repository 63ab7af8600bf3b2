package follow

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector/file"
)

// dozingScans is how often a follower that the system is to wake looks all the same, for changes of which that tells nothing.
const dozingScans = 2 * time.Second

// doze is how a follower sleeps while all its files are idle.
type doze struct {
	// watcher is nil if there is none.
	watcher *Watcher
	alarm   chan struct{}
	// watches is nil while the follower is awake. refused says that it stays so during this silence.
	watches []watched
	refused bool
}

// settle has the follower doze, or wake up, as its files allow.
func (f *follower) settle() {
	silent := (f.partitions > 0 || f.saidEmpty) && len(f.suspects) == 0 &&
		!slices.ContainsFunc(f.tails, func(t *tail) bool { return !t.idle || t.gone })
	switch d := &f.doze; {
	case !silent:
		f.wakeUp()
		d.refused = false
	case d.watcher != nil && d.watches == nil && !d.refused:
		if d.refused = !f.watch(); d.refused {
			f.wakeUp()
		}
		f.nextScan = time.Time{} // Something may have changed before it was watched.
	}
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

func (f *follower) wakeUp() {
	if d := &f.doze; d.watches != nil {
		d.watcher.remove(d.watches, d.alarm)
		d.watches, f.nextScan = nil, f.earliestScan
	}
}

// stir takes an alarm.
func (f *follower) stir() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.nextScan = f.earliestScan
}
