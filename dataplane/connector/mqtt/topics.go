package mqtt

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline/threads"
)

// Topics is the filters of a group's members, which a source follows while they change. Any goroutine may call its methods.
type Topics struct {
	// changed wakes the source.
	changed chan struct{}

	lock  sync.Mutex
	users map[string]users
	// stale has the filters about which the broker is yet to be told, with the members that are yet to get its retained messages.
	stale map[string][]uint64
	// refused has since when the broker has not granted a filter.
	refused map[string]time.Time
	// pending is closed, and then nil, once the broker has answered for all filters or cannot be asked.
	pending chan struct{}
	// answered is when it last did for any, and away says that there is no session.
	answered time.Time
	away     bool
}

// users is how many members a filter has, and the latest of them.
type users struct {
	count  int
	latest uint64
}

// NewTopics returns no filters.
func NewTopics() *Topics {
	return &Topics{
		changed: make(chan struct{}, 1), users: map[string]users{}, stale: map[string][]uint64{}, refused: map[string]time.Time{},
	}
}

// Add gives a filter one more member. One that is fresh has not heard it before, and gets its retained messages.
func (t *Topics) Add(filter string, member uint64, fresh bool) {
	t.lock.Lock()
	defer t.lock.Unlock()
	if t.users[filter] = (users{t.users[filter].count + 1, member}); fresh {
		t.mark(filter, member)
	} else if t.users[filter].count == 1 {
		t.mark(filter)
	}
}

// Remove undoes an Add.
func (t *Topics) Remove(filter string) {
	t.lock.Lock()
	defer t.lock.Unlock()
	left := t.users[filter]
	left.count--
	if t.users[filter] = left; left.count <= 0 {
		delete(t.users, filter)
		delete(t.refused, filter)
		t.mark(filter)
	}
}

func (t *Topics) mark(filter string, joiners ...uint64) {
	t.stale[filter] = append(t.stale[filter], joiners...)
	if t.pending == nil && !t.away {
		t.pending, t.answered = make(chan struct{}), time.Now()
	}
	threads.Wake(t.changed)
}

// AwaitGranted returns once all members hear their topics, or else when the broker proves to be away or stops answering.
func (t *Topics) AwaitGranted(ctx context.Context) {
	for {
		t.lock.Lock()
		pending, left := t.pending, answerTimeout-time.Since(t.answered)
		t.lock.Unlock()
		if pending == nil || left <= 0 {
			return
		}
		select {
		case <-pending:
			return
		case <-ctx.Done():
			return
		case <-time.After(left):
		}
	}
}

// rest takes the news that a session has no request left to make or, with away, that there is none.
func (t *Topics) rest(away bool) {
	t.lock.Lock()
	defer t.lock.Unlock()
	if t.away = away; t.pending != nil && (away || len(t.stale) == 0) {
		close(t.pending)
		t.pending = nil
	}
}

// take yields the stale filters, or all, with their joiners and whether they have members.
func (t *Topics) take(all bool, each func(filter string, joiners []uint64, wanted bool)) {
	t.lock.Lock()
	defer t.lock.Unlock()
	for filter, joiners := range t.stale {
		each(filter, joiners, t.users[filter].count > 0)
	}
	if all {
		for filter := range t.users {
			if _, taken := t.stale[filter]; !taken {
				each(filter, nil, true)
			}
		}
	}
	t.stale, t.away, t.answered = map[string][]uint64{}, false, time.Now()
}

// putBack makes the filters stale again that were to go.
func (t *Topics) putBack(wishes []wish) {
	t.lock.Lock()
	defer t.lock.Unlock()
	for _, w := range wishes {
		if !w.wanted {
			t.mark(w.filter)
		}
	}
}

// note takes the broker's answer to a subscription.
func (t *Topics) note(filter string, refused bool) {
	t.lock.Lock()
	defer t.lock.Unlock()
	if t.answered = time.Now(); !refused {
		delete(t.refused, filter)
	} else if t.users[filter].count > 0 && t.refused[filter].IsZero() {
		t.refused[filter] = time.Now()
	}
}

// grantedFilters returns those that the broker has, once it has answered all requests.
func (t *Topics) grantedFilters() (filters []string) {
	t.lock.Lock()
	defer t.lock.Unlock()
	for filter := range t.users {
		if _, stale := t.stale[filter]; !stale && t.refused[filter].IsZero() {
			filters = append(filters, filter)
		}
	}
	return filters
}

// refusedFilters returns those that the broker does not grant.
func (t *Topics) refusedFilters() []string {
	t.lock.Lock()
	defer t.lock.Unlock()
	return slices.Collect(maps.Keys(t.refused))
}

// Refused returns how many members have a filter that the broker does not grant,
// and at most so many that had one when they were added.
func (t *Topics) Refused(most int) (count int, few []uint64) {
	t.lock.Lock()
	defer t.lock.Unlock()
	for filter := range t.refused {
		if count += t.users[filter].count; len(few) < most {
			few = append(few, t.users[filter].latest)
		}
	}
	return count, few
}

// Trouble tells of a filter that the broker does not grant. It is asked for again and again.
func (t *Topics) Trouble(filter string) (trouble connector.Trouble) {
	t.lock.Lock()
	defer t.lock.Unlock()
	if since, refused := t.refused[filter]; refused {
		trouble = connector.Trouble{Cause: fmt.Errorf("the MQTT broker %w; check its access rules", errRefused(filter)), Since: since}
	}
	return trouble
}

func errRefused(filter string) error { return fmt.Errorf("refuses the subscription to %q", filter) }
