package file

import (
	"os"
	"testing"
	"time"
)

func TestAFollowerTellsOfFilesThatComeAndGo(t *testing.T) {
	watch(t, "*.log", []string{"a.log", "first\n"}, func(w watcher) {
		told := false
		w.source.(*follower).OnTurnover(func() { told = true })
		expect := func(what string, want bool) {
			w.Helper()
			if w.during(time.Second); told != want {
				w.Errorf("after %s it told: %v", what, told)
			}
			told = false
		}
		w.add("a.log", "second\n")
		expect("growth", false)
		save(w, "a.log", "new\n")
		expect("a truncation", true)
		w.add("b.log", "other\n")
		expect("a new file", true)
		must(w, os.Rename("a.log", "old"))
		expect("a rotation", true)
		expect("a silence", false)
		w.add("old", "late\n")
		expect("a line in a file that has gone", true)
		must(w, os.Remove("b.log"))
		expect("a removal", true)
	})
}
