package follow

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector/file/compression"
	"github.com/tsalps/tsalps/dataplane/connector/file/filetest"
	"github.com/tsalps/tsalps/pipeline"
)

func TestFamilies(t *testing.T) {
	for path, want := range map[string]string{
		"app.log": "app.log", "app.log.1": "app.log", "d/app.log.12.gz": "d/app.log", "app.log-20250301.zst": "app.log",
		"app2": "app2", "app2.1": "app2", "data-1.csv": "data-1.csv", "1.2/log": "1.2/log",
	} {
		filetest.WantText(t, familyOf(path), want)
	}
}

// rotator takes the steps of logrotate one at a time, with a writer and a reader at work between them.
type rotator struct {
	filetest.Watch
	read             pipeline.Read
	written, got     []string
	between          func(r *rotator)
	copies, compress bool
	date             time.Time
}

func (r *rotator) write(path string) {
	for range 3 {
		r.written = append(r.written, fmt.Sprintf("line-%04d", len(r.written)))
		r.Add(path, r.written[len(r.written)-1]+"\n")
	}
	r.stamp(path)
}

// stamp dates a file, since the system's clock may not move between two steps.
func (r *rotator) stamp(path string) {
	r.date = r.date.Add(time.Second)
	filetest.Must(r, os.Chtimes(path, r.date, r.date))
}

func (r *rotator) take(duration time.Duration) { r.got = append(r.got, r.Lines(duration)...) }

func (r *rotator) restart(meanwhile func()) {
	var err error
	r.Source, err = opener().Reopen(r, r.Source, r.read, meanwhile)
	filetest.Must(r, err)
}

func (r *rotator) rotate() {
	for number := 5; number > 0; number-- {
		for _, kind := range []string{"", ".gz"} {
			_ = os.Rename(fmt.Sprint("app.log.", number, kind), fmt.Sprint("app.log.", number+1, kind)) // Most are not there.
		}
	}
	text, err := os.ReadFile("app.log")
	if filetest.Must(r, err); r.copies {
		for _, size := range []int{0, len(text) / 2, len(text)} {
			r.Add("app.log.1", string(text[:size][fileSize(r, "app.log.1"):]))
			r.stamp("app.log.1")
			r.between(r)
		}
		filetest.Must(r, os.Truncate("app.log", 0))
	} else {
		filetest.Must(r, os.Rename("app.log", "app.log.1"))
		filetest.Save(r, "app.log", "")
		r.between(r)
		r.write("app.log.1") // The writer has not been told yet.
	}
	if r.between(r); r.compress {
		text, err := os.ReadFile("app.log.1")
		filetest.Must(r, err)
		archive := filetest.Compress(r, compression.Gzip, string(text))
		r.Add("app.log.1.gz", archive[:20])
		r.between(r)
		r.Add("app.log.1.gz", archive[20:])
		filetest.Must(r, os.Chtimes("app.log.1.gz", r.date, r.date))
		filetest.Must(r, os.Remove("app.log.1"))
	}
}

func fileSize(tb testing.TB, path string) int64 {
	tb.Helper()
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

func TestEveryRotationGivesEachLineOnce(t *testing.T) {
	readers := map[string]func(r *rotator){
		"keeps up": func(r *rotator) { r.take(200 * time.Millisecond) },
		"is stalled": func(r *rotator) {
			time.Sleep(200 * time.Millisecond)
			r.Source.Demand()
		},
		"restarts": func(r *rotator) {
			r.take(200 * time.Millisecond)
			r.restart(func() {})
		},
		"is down": nil,
	}
	for name, between := range readers {
		for mode := range 8 {
			r := &rotator{read: pipeline.Read{URL: "app.log", Follow: true}, between: between, copies: mode&1 > 0, compress: mode&2 > 0}
			if mode&4 > 0 {
				r.read.URL = "app.log*"
			}
			t.Run(fmt.Sprintf("%s %s copies=%t compress=%t", r.read.URL, name, r.copies, r.compress), func(t *testing.T) {
				filetest.InScratch(t)
				r.date = time.Now().Add(time.Hour)
				synctest.Test(t, r.run)
			})
		}
	}
}

func (r *rotator) run(t *testing.T) {
	r.T = t
	r.write("app.log")
	r.restart(func() {})
	r.take(time.Second)
	history := func() {
		for range 3 {
			r.write("app.log")
			r.between(r)
			r.rotate()
		}
		r.write("app.log")
	}
	if r.between == nil {
		r.between = func(*rotator) {}
		r.restart(history)
	} else {
		history()
	}
	r.take(6 * time.Second)
	r.restart(func() {})
	r.take(idleAfter + time.Second/5)
	slices.Sort(r.got)
	filetest.WantText(t, strings.Join(r.got, " "), strings.Join(r.written, " "))
	filetest.Must(t, r.Source.Close())
}

func TestLinesBetweenTheCopyAndTheTruncationAreReadOnce(t *testing.T) {
	watch(t, "log*", []string{"log", "a\n"}, func(w filetest.Watch) {
		filetest.Save(w, "log.1", "a\n")
		w.Add("log", "b\n")
		filetest.WantText(w.T, fmt.Sprint(w.Lines(time.Second)), "[a b]")
		filetest.Save(w, "log", "c\n")
		filetest.WantText(w.T, fmt.Sprint(w.Lines(7*time.Second)), "[c]")
	})
}

func TestAFileThatOnlyLooksLikeACopyIsRead(t *testing.T) {
	watch(t, "log*", []string{"log", "head\na\n"}, func(w filetest.Watch) {
		filetest.Save(w, "log.1", "head\n")
		filetest.Save(w, "log.2", "head\na\n")
		filetest.WantText(w.T, fmt.Sprint(w.Lines(time.Second)), "[head a]")
		w.Add("log.1", "b\n")
		filetest.WantText(w.T, fmt.Sprint(w.Lines(time.Second)), "[head b]")
		filetest.WantText(w.T, fmt.Sprint(w.Lines(5*time.Second)), "[head a]")
	})
}

func TestTheHoleOfAWriterThatDoesNotAppendIsPassedOver(t *testing.T) {
	watch(t, "log", []string{"log", "one\n"}, func(w filetest.Watch) {
		filetest.WantText(w.T, fmt.Sprint(w.Lines(time.Second)), "[one]")
		filetest.Save(w, "log", strings.Repeat("\x00", 5000)+"two\n")
		filetest.WantText(w.T, fmt.Sprint(w.Lines(time.Second)), "[two]")
		var err error
		w.Source, err = opener().Reopen(w, w.Source, pipeline.Read{URL: "log", Follow: true}, func() { w.Add("log", "three\n") })
		filetest.Must(w, err)
		filetest.WantText(w.T, fmt.Sprint(w.Lines(time.Second)), "[three]")
		filetest.Must(w, w.Source.Close())
	})
}

func TestUnreadTextThatATruncationTookIsRejected(t *testing.T) {
	watch(t, "log", []string{"log", "unread\n"}, func(w filetest.Watch) {
		filetest.Save(w, "log", "new\n")
		filetest.WantText(w.T, fmt.Sprint(w.Lines(time.Second)), "[the file was removed or truncated with at least 7 bytes unread new]")
	})
}

func TestHeldFilesAreNeitherReadNorIdle(t *testing.T) {
	watch(t, "*", []string{"a", "a\n", "b", "b\n"}, func(w filetest.Watch) {
		w.Source.(*follower).Hold([]int{0})
		w.Expect(10*time.Second, "0:FOUND 1:FOUND 1:b 1:IDLE")
		filetest.WantText(w.T, fmt.Sprint(w.Source.Demand().Stalled), "1")
		w.Source.(*follower).Hold(nil)
		w.Expect(time.Second, "0:a")
	})
}
