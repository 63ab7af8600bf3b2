package directory

import (
	"sync"

	"github.com/tsalps/tsalps/raftstore"
)

// keptSearches is how many are remembered: enough for everybody who watches at once.
const keptSearches = 32

// finding is how many members passed a test, and the first of them by name.
type finding struct {
	count int
	first []*raftstore.Member
}

// searches holds what was found at one time of the store's clock.
type searches struct {
	sync.Mutex
	clock uint64
	found map[any]finding
}

// search walks all members, unless it has under the same key since they last changed.
func (d *Directory) search(key any, most int, admits func(*raftstore.Member) bool) finding {
	kept := &d.searches
	kept.Lock()
	defer kept.Unlock()
	clock := d.store.Clock()
	found, known := kept.found[key]
	if known && clock == kept.clock {
		return found
	}
	if clock != kept.clock || len(kept.found) == keptSearches || kept.found == nil {
		kept.clock, kept.found = clock, map[any]finding{}
	}
	found = finding{}
	for member := range d.store.Members("") {
		if admits(member) {
			if found.count++; found.count <= most {
				found.first = append(found.first, member)
			}
		}
	}
	kept.found[key] = found
	return found
}
