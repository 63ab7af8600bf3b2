package spool

import (
	"strings"
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/statetest"
)

const storedCursor = `{"Pipeline": "q", "Filter": "#",
	"At": {"Spool": "s", "Offset": 0, "Taken": 1, "Records": 1, "Seeking": true}}`

func FuzzPosition(f *testing.F) {
	const stored = `{"Spool": "s", "Offset": 0, "Taken": 1, "Records": 1, "Seeking": false, "Edition": 1, "Cursors": [` +
		storedCursor + "]}"
	statetest.Fuzz[position](f, "spool 1", stored, goOnInASpool)
}

func FuzzBranchPosition(f *testing.F) {
	statetest.Fuzz[branchPosition](f, "spool branch 1", `{"Trunk": "p", "Key": "in", "Cursor": `+storedCursor+"}", goOnInASpool)
}

// goOnInASpool resumes in a spool that has lines. A position that names the spool "s" is given the real name.
func goOnInASpool(t *testing.T, resume connector.Resume) {
	t.Helper()
	onWorker(t, func(w *worker) {
		w.texts <- strings.Repeat("a line\n", 50)
		var open statetest.Opener = func(resume connector.Resume) (connector.Source, error) {
			return w.set.Open(resume, "in", Copies{}, func() (connector.Source, error) {
				w.accepting <- struct{}{}
				w.texts <- strings.Repeat("a line\n", 50)
				return w.tap, nil
			})
		}
		var own, varied position
		w.must(connector.Resume{State: open.Advance(w, connector.Resume{Pipeline: "p"})}.Decode(positionFormat, &own))
		if resume.Decode(positionFormat, &varied) == nil && varied.Spool == "s" {
			var err error
			varied.Spool = own.Spool
			resume.State, err = connector.EncodeState(positionFormat, varied)
			w.must(err)
		}
		open.GoOn(w.T, resume)
	})
}
