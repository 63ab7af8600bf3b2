package mqtt

import (
	"maps"
	"slices"
	"sync"

	"github.com/tsalps/tsalps/dataplane/connector"
)

// Topics is the filters of a group's members, which a source follows while they change. Any goroutine may call its methods.
type Topics struct {
	// changed wakes the source.
	changed chan struct{}

	lock sync.Mutex
	// users counts the members of each filter.
	users map[string]int
	// stale has the filters about which the broker is yet to be told, with the members that are yet to get its retained messages.
	stale   map[string][]uint64
	refused map[string]bool
}

// NewTopics returns no filters.
func NewTopics() *Topics {
	return &Topics{changed: make(chan struct{}, 1), users: map[string]int{}, stale: map[string][]uint64{}, refused: map[string]bool{}}
}

// Add gives a filter one more member. One that is fresh has not heard it before, and gets its retained messages.
func (t *Topics) Add(filter string, member uint64, fresh bool) {
	t.lock.Lock()
	defer t.lock.Unlock()
	if t.users[filter]++; fresh {
		t.mark(filter, member)
	} else if t.users[filter] == 1 {
		t.mark(filter)
	}
}

// Remove undoes an Add.
func (t *Topics) Remove(filter string) {
	t.lock.Lock()
	defer t.lock.Unlock()
	if t.users[filter]--; t.users[filter] <= 0 {
		delete(t.users, filter)
		delete(t.refused, filter)
		t.mark(filter)
	}
}

func (t *Topics) mark(filter string, joiners ...uint64) {
	t.stale[filter] = append(t.stale[filter], joiners...)
	connector.Wake(t.changed)
}

// Refused returns the filters that the broker does not grant. They are asked for again and again.
func (t *Topics) Refused() []string {
	t.lock.Lock()
	defer t.lock.Unlock()
	return slices.Sorted(maps.Keys(t.refused))
}
