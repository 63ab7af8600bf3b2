package follow

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file/compression"
	"github.com/tsalps/tsalps/dataplane/connector/file/filetest"
	"github.com/tsalps/tsalps/pipeline"
)

func opener() filetest.Opener {
	return func(read *pipeline.Read, resume connector.Resume) (connector.Source, error) {
		return Open(read, resume, Options{})
	}
}

func watch(t *testing.T, url string, files []string, scenario func(w filetest.Watch)) {
	t.Helper()
	filetest.InScratch(t, files...)
	synctest.Test(t, func(t *testing.T) {
		scenario(filetest.Watch{T: t, Source: opener().Start(t, pipeline.Read{URL: url, Follow: true})})
	})
}

func TestFollowTakesFilesInTurnAndWaitsForWholeLines(t *testing.T) {
	watch(t, "*.log", []string{"a.log", "first\nsecond\nunfin", "b.log", "other\n"}, func(w filetest.Watch) {
		w.Expect(time.Second, "0:FOUND 1:FOUND 0:first 1:other 0:second")
		w.Add("a.log", "ished\n")
		w.Expect(time.Second, "0:unfinished")
		w.Add("c.log", "\xff\xfen\x00e")
		w.Expect(time.Second, "2:FOUND")
		w.Add("c.log", "\x00w\x00\n\x00")
		w.Expect(time.Second, "2:new")
	})
}

func TestFollowSeesAnActiveFileWithinMilliseconds(t *testing.T) {
	watch(t, "log", []string{"log", ""}, func(w filetest.Watch) {
		w.Expect(100*time.Millisecond, "0:FOUND")
		written := time.Now().Add(7 * time.Millisecond)
		time.AfterFunc(time.Until(written), func() { w.Add("log", "a\n") })
		chunk, err := w.Source.Read(w.Context(), filetest.Padded(8))
		if err != nil || chunk.Lines != 1 || time.Since(written) > 2*time.Millisecond {
			w.Fatalf("got %+v, %v after %v", chunk, err, time.Since(written))
		}
	})
}

func TestFollowIdles(t *testing.T) {
	watch(t, "logs", nil, func(w filetest.Watch) {
		w.Expect(10*time.Second, "0:IDLE")
		filetest.Save(w, "logs/a", "a\n")
		w.Expect(4*time.Second, "0:FOUND 0:a")
		time.Sleep(time.Hour)
		w.Expect(500*time.Millisecond, "")
		w.Expect(20*time.Second, "0:IDLE")
		w.Add("logs/a", "b\n")
		w.Expect(100*time.Millisecond, "0:b")
		w.Expect(6*time.Second, "0:IDLE")
	})
}

func TestFollowThroughRenames(t *testing.T) {
	watch(t, "log*", []string{"log", "a\n"}, func(w filetest.Watch) {
		w.Expect(time.Second, "0:FOUND 0:a")
		filetest.Must(w, os.Rename("log", "log.1"))
		w.Add("log", "b\n")
		w.Expect(time.Second, "1:FOUND 1:b")
		filetest.Must(w, os.Rename("log.1", "old"))
		w.Expect(time.Second, "")
		w.Add("old", "late\nlast")
		w.Expect(10*time.Second, "0:late 1:IDLE 0:last 0:IDLE")
	})
}

func TestFollowThroughTruncation(t *testing.T) {
	watch(t, "log", []string{"log", "one\ntwo"}, func(w filetest.Watch) {
		w.Expect(time.Second, "0:FOUND 0:one")
		filetest.Save(w, "log", "a\n")
		w.Expect(time.Second, "0:two 0:a")
		filetest.Save(w, "log", "\ufeff"+"outgrown\n")
		w.Expect(time.Second, "0:outgrown")
	})
}

func TestFollowArchiveAsItIsWritten(t *testing.T) {
	for _, kind := range []compression.Kind{compression.Gzip, compression.Zstandard} {
		archive := filetest.Compress(t, kind, "a\nb\n") + filetest.Compress(t, kind, strings.Repeat("c\n", 50))
		watch(t, "*", nil, func(w filetest.Watch) {
			var got []string
			for i := range len(archive) {
				w.Add("log"+string(kind), archive[i:i+1])
				got = append(got, w.During(100*time.Millisecond)...)
			}
			filetest.WantText(w.T, strings.Join(got, " "), "0:FOUND 0:a 0:b"+strings.Repeat(" 0:c", 50))
		})
	}
}

func TestFollowCountsArrivalsWhileUnread(t *testing.T) {
	watch(t, "*", []string{"a", "line\nline\n"}, func(w filetest.Watch) {
		w.During(time.Second)
		w.Add("a", strings.Repeat("line\n", 100))
		w.Add("b", strings.Repeat("line\n", 20))
		time.Sleep(time.Second)
		filetest.WantText(w.T, fmt.Sprint(w.Source.Demand()), fmt.Sprint(connector.Demand{Arrived: 120, Backlog: 120}))
		w.During(time.Second)
		filetest.WantText(w.T, fmt.Sprint(w.Source.Demand()), fmt.Sprint(connector.Demand{Arrived: 120}))
	})
}
