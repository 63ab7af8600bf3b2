package spool

import (
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector"
)

func TestASpoolKeepsTheEditionThatItBeganWith(t *testing.T) {
	released, err := connector.EncodeState(positionFormat, struct{ Spool string }{"on a lost worker"})
	if err != nil {
		t.Fatal(err)
	}
	for _, first := range [][]byte{nil, released} {
		onWorker(t, func(w *worker) {
			state := first
			for range 2 {
				reader := w.open("in", state)
				w.send("a\n")
				state = w.expect(reader, "a\n")
				if IsOfFirstEdition(connector.Resume{State: state}) != (first != nil) {
					w.Fatal("its edition has changed")
				}
				w.restart()
			}
		})
	}
}
