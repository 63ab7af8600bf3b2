package follow

import (
	"os"
	"strings"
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
		for ; !f.doze.asleep; f.clock += idleAfter {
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

func TestASlowFileIsWatchedAndABusyOneIsPolled(t *testing.T) {
	filetest.InScratch(t, "a", "old\n")
	f := opener().Start(t, pipeline.Read{URL: "a", Follow: true}).(*follower)
	f.doze.watcher = new(Watcher)
	log, err := os.OpenFile("a", os.O_WRONLY|os.O_APPEND, 0)
	filetest.Must(t, err)
	defer func() { filetest.Must(t, log.Close()) }()
	// pass has some lines come a second after the last, and reads them.
	pass := func(lines int) {
		_, err := log.WriteString(strings.Repeat("new\n", lines))
		filetest.Must(t, err)
		f.clock += time.Second
		for more := true; more; {
			f.tails[0].retry = 0
			chunk, _, err := f.poll(filetest.Padded(64))
			filetest.Must(t, err)
			more = len(chunk.Text) > 0 || chunk.News != 0
		}
	}
	waitsForAlarm := func() bool { return f.tails[0].retry > f.tails[0].earliestRetry }
	for range idleAfter/time.Second + 1 {
		pass(1)
	}
	if f.doze.refused {
		t.Skip("this file system tells of no changes")
	}
	if !waitsForAlarm() {
		t.Fatal("a file with a line a second is polled")
	}
	if f.stir(); waitsForAlarm() {
		t.Fatal("an alarm does not have the file read")
	}
	if pass(busyLines); waitsForAlarm() || f.doze.watches != nil {
		t.Fatal("a busy file is watched")
	}
}
