package follow

import (
	"os"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector/file/filetest"
	"github.com/tsalps/tsalps/pipeline"
)

func TestTheSystemWakesAFollowerThatDozes(t *testing.T) {
	filetest.InScratch(t, "in/a", "old\n")
	f, watcher := opener().Start(t, pipeline.Read{URL: "in", Follow: true}).(*follower), new(Watcher)
	f.doze.watcher = watcher
	next := func() string {
		chunk, _, err := f.poll(filetest.Padded(64))
		filetest.Must(t, err)
		return string(chunk.Text)
	}
	for _, change := range []struct{ path, text string }{{"in/a", "old\nnew\n"}, {"in/b", "new\n"}} {
		for ; f.doze.watches == nil; f.clock += idleAfter {
			if next(); f.doze.refused {
				t.Skip("this file system tells of no changes")
			}
		}
		for len(f.doze.alarm) > 0 {
			<-f.doze.alarm
		}
		written, err := os.OpenFile(change.path, os.O_WRONLY|os.O_CREATE, 0o600)
		filetest.Must(t, err)
		_, err = written.WriteString(change.text)
		filetest.Must(t, err)
		filetest.Must(t, written.Close())
		select {
		case <-f.doze.alarm:
		case <-time.After(time.Minute):
			t.Fatal("no alarm for", change.path)
		}
		for f.stir(); next() != "new\n"; time.Sleep(time.Millisecond) {
			f.stir()
		}
	}
	if filetest.Must(t, f.Close()); watcher.events != nil {
		t.Fatal("something is still watched")
	}
}
