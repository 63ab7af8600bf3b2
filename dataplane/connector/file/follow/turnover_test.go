package follow

import (
	"os"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector/file/filetest"
)

func TestAFollowerTellsOfFilesThatComeAndGo(t *testing.T) {
	watch(t, "*.log", []string{"a.log", "first\n"}, func(w filetest.Watch) {
		told := false
		w.Source.(*follower).onTurnover = func() { told = true }
		expect := func(what string, want bool) {
			w.Helper()
			if w.During(time.Second); told != want {
				w.Errorf("after %s it told: %v", what, told)
			}
			told = false
		}
		w.Add("a.log", "second\n")
		expect("growth", false)
		filetest.Save(w, "a.log", "new\n")
		expect("a truncation", true)
		w.Add("b.log", "other\n")
		expect("a new file", true)
		filetest.Must(w, os.Rename("a.log", "old"))
		expect("a rotation", true)
		expect("a silence", false)
		w.Add("old", "late\n")
		expect("a line in a file that has gone", true)
		filetest.Must(w, os.Remove("b.log"))
		expect("a removal", true)
	})
}
