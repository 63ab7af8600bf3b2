package follow

import (
	"os"
	"sync"

	"github.com/tsalps/tsalps/pipeline/threads"
)

// Watcher has the system wake the calm followers of a process, so that they need not look again and again.
// The zero Watcher is ready. A follower does without where there is none, or where the system cannot tell of changes.
type Watcher struct {
	lock sync.Mutex
	// events is open while anything is watched.
	events *os.File
	// alarms has those that wait for each thing, and users counts them for each of the system's watches.
	alarms map[watched]map[chan struct{}]bool
	users  map[int32]int
}

// watched is a file, all of a directory, or one name in it.
type watched struct {
	watch int32
	name  string
}

// add has alarm woken when the file at path changes or, in a directory, when name comes or goes. The empty name stands for any.
func (w *Watcher) add(path string, isDirectory bool, name string, alarm chan struct{}) (_ watched, ok bool) {
	w.lock.Lock()
	defer w.lock.Unlock()
	defer w.rest()
	if w.events == nil {
		if w.events = openEvents(); w.events == nil {
			return watched{}, false
		}
		w.alarms, w.users = map[watched]map[chan struct{}]bool{}, map[int32]int{}
		go readEvents(w.events, w.ring)
	}
	watch, ok := addWatch(w.events, path, isDirectory)
	key := watched{watch, name}
	if ok && !w.alarms[key][alarm] {
		if w.alarms[key] == nil {
			w.alarms[key] = map[chan struct{}]bool{}
		}
		w.alarms[key][alarm] = true
		w.users[watch]++
	}
	return key, ok
}

func (w *Watcher) remove(keys []watched, alarm chan struct{}) {
	w.lock.Lock()
	defer w.lock.Unlock()
	defer w.rest()
	for _, key := range keys {
		if !w.alarms[key][alarm] {
			continue
		}
		if delete(w.alarms[key], alarm); len(w.alarms[key]) == 0 {
			delete(w.alarms, key)
		}
		if w.users[key.watch]--; w.users[key.watch] == 0 {
			delete(w.users, key.watch)
			removeWatch(w.events, key.watch)
		}
	}
}

// rest lets go of the system's part once nothing is watched. Closing it takes the system some milliseconds.
func (w *Watcher) rest() {
	if w.events != nil && len(w.users) == 0 {
		go w.events.Close() //nolint:errcheck // It was only read.
		w.events = nil
	}
}

func (w *Watcher) ring(event watched) {
	w.lock.Lock()
	defer w.lock.Unlock()
	for _, key := range []watched{event, {watch: event.watch}} {
		for alarm := range w.alarms[key] {
			threads.Wake(alarm)
		}
	}
}
