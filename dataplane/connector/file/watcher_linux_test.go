package file

import (
	"os"
	"testing"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

func TestTheSystemWakesAFollowerThatDozes(t *testing.T) {
	inScratch(t, "in/a", "old\n")
	f, watcher := open(t, pipeline.Read{URL: "in", Follow: true}).(*follower), new(Watcher)
	f.WakeBy(watcher)
	next := func() string {
		chunk, _, err := f.poll(padded(64))
		must(t, err)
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
		must(t, err)
		_, err = written.WriteString(change.text)
		must(t, err)
		must(t, written.Close())
		select {
		case <-f.doze.alarm:
		case <-time.After(time.Minute):
			t.Fatal("no alarm for", change.path)
		}
		for f.stir(); next() != "new\n"; time.Sleep(time.Millisecond) {
			f.stir()
		}
	}
	if must(t, f.Close()); watcher.events != nil {
		t.Fatal("something is still watched")
	}
}
