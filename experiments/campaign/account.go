package campaign

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"sync"
)

// promise is what an output's rows are held to.
type promise string

const (
	exactlyOnce promise = "exactly once"
	// inOrder is that of each key.
	inOrder     promise = "exactly once, in order"
	atLeastOnce promise = "at least once"
	// A row of runningTotals stands for the earlier ones of its key.
	runningTotals promise = "each reading counted once"
)

// The ways in which output can break its promise.
var (
	errDoubled  = errors.New("a row came twice")
	errWrong    = errors.New("a row is not one of the twin's")
	errDisorder = errors.New("a row came after a later one of its key")
	errMissing  = errors.New("rows are missing")
)

// account holds one output to its twin. Any goroutine may call its methods.
type account struct {
	name    string
	promise promise
	twin    twin

	lock sync.Mutex
	// owed has the rows that are due and have not come, with the reading that made each due. fed counts the readings.
	owed map[row]int
	fed  int
	// known has all that have ever been due, by their last reading, and paid those that have come.
	known map[int]row
	paid  map[row]bool
	// latest is the greatest N that has come of each key.
	latest  map[string]int
	repeats int
}

func newAccount(name string, promise promise, twin twin) *account {
	return &account{
		name: name, promise: promise, twin: twin,
		owed: map[row]int{}, known: map[int]row{}, paid: map[row]bool{}, latest: map[string]int{},
	}
}

// expect is told of each reading before the cluster is.
func (a *account) expect(r reading) {
	a.lock.Lock()
	defer a.lock.Unlock()
	for _, due := range a.twin(r) {
		a.owed[due], a.known[due.N] = r.N, due
	}
	a.fed++
}

// hear takes a row of the output, and returns how it breaks the promise.
func (a *account) hear(text []byte) error {
	a.lock.Lock()
	defer a.lock.Unlock()
	var got row
	broken := errWrong
	if json.Unmarshal(text, &got) == nil {
		broken = a.pay(got)
	}
	if broken != nil {
		return fmt.Errorf("%s: %w: %q, where the twin has %+v", a.name, broken, text, a.known[got.N])
	}
	return nil
}

func (a *account) pay(got row) error {
	want, known := a.known[got.N]
	switch {
	case a.paid[got] && a.promise == atLeastOnce:
		a.repeats++
		return nil
	case a.paid[got]:
		return errDoubled
	case a.promise == runningTotals && got.Key == want.Key && got.Count < want.Count:
		// Another task may still have an earlier reading. If that is lost, no later total pays what is owed.
	case !known || got != want:
		return errWrong
	case a.promise == inOrder && got.N < a.latest[got.Key]:
		return errDisorder
	case a.promise == runningTotals:
		maps.DeleteFunc(a.owed, func(due row, _ int) bool { return due.Key == got.Key && due.N <= got.N })
	default:
		delete(a.owed, got)
	}
	a.paid[got], a.latest[got.Key] = true, max(a.latest[got.Key], got.N)
	return nil
}

// arrears returns how far the output is from having all that the readings before mark make due, and what it lacks.
func (a *account) arrears(mark int) (distance int, lack error) {
	a.lock.Lock()
	defer a.lock.Unlock()
	if a.fed < mark {
		return mark - a.fed, fmt.Errorf("%s: its input has not been fed", a.name)
	}
	first := row{N: mark}
	for due, since := range a.owed {
		if since < mark {
			if distance++; due.N < first.N {
				first = due
			}
		}
	}
	switch {
	case distance == 0:
		return 0, nil
	case a.latest[first.Key] > first.N:
		return distance, fmt.Errorf("%s: %w though later ones have come: %d, from %+v", a.name, errMissing, distance, first)
	}
	return distance, fmt.Errorf("%s: %w: %d, from %+v", a.name, errMissing, distance, first)
}

// counts returns how many readings have been fed, how many different rows have come, and how many have come again.
func (a *account) counts() (fed, rows, repeats int) {
	a.lock.Lock()
	defer a.lock.Unlock()
	return a.fed, len(a.paid), a.repeats
}
