package file

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
)

// watcher follows real files on a fake clock.
type watcher struct {
	*testing.T
	source connector.Source
}

func watch(t *testing.T, url string, files []string, scenario func(w watcher)) {
	t.Helper()
	inScratch(t, files...)
	synctest.Test(t, func(t *testing.T) { scenario(watcher{t, open(t, pipeline.Read{URL: url, Follow: true})}) })
}

// during reads for a while, and returns what came as "partition:what" words.
func (w watcher) during(duration time.Duration) []string {
	w.Helper()
	var events []string
	for end := time.Now().Add(duration); time.Now().Before(end); {
		began := time.Now()
		chunk, err := w.source.Read(w.Context(), padded(8))
		must(w, err)
		if time.Since(began) > 50*time.Millisecond || chunk.Arrival.Before(began) {
			w.Fatalf("a read that began at %v took %v and is dated %v", began, time.Since(began), chunk.Arrival)
		}
		what := append(strings.Fields(string(chunk.Text)), strings.Fields([]string{"", "FOUND", "IDLE"}[chunk.News])...)
		for _, word := range what {
			events = append(events, fmt.Sprint(chunk.Partition, ":", word))
		}
	}
	return events
}

func (w watcher) expect(duration time.Duration, want string) {
	w.Helper()
	wantText(w.T, strings.Join(w.during(duration), " "), want)
}

func (w watcher) add(path, text string) {
	w.Helper()
	opened, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	must(w, err)
	_, err = opened.WriteString(text)
	must(w, errors.Join(err, opened.Close()))
}

func TestFollowTakesFilesInTurnAndWaitsForWholeLines(t *testing.T) {
	watch(t, "*.log", []string{"a.log", "first\nsecond\nunfin", "b.log", "other\n"}, func(w watcher) {
		w.expect(time.Second, "0:FOUND 1:FOUND 0:first 1:other 0:second")
		w.add("a.log", "ished\n")
		w.expect(time.Second, "0:unfinished")
		w.add("c.log", "\xff\xfen\x00e")
		w.expect(time.Second, "2:FOUND")
		w.add("c.log", "\x00w\x00\n\x00")
		w.expect(time.Second, "2:new")
	})
}

func TestFollowSeesAnActiveFileWithinMilliseconds(t *testing.T) {
	watch(t, "log", []string{"log", ""}, func(w watcher) {
		w.expect(100*time.Millisecond, "0:FOUND")
		written := time.Now().Add(7 * time.Millisecond)
		time.AfterFunc(time.Until(written), func() { w.add("log", "a\n") })
		chunk, err := w.source.Read(w.Context(), padded(8))
		if err != nil || chunk.Lines != 1 || time.Since(written) > 2*time.Millisecond {
			w.Fatalf("got %+v, %v after %v", chunk, err, time.Since(written))
		}
	})
}

func TestFollowIdles(t *testing.T) {
	watch(t, "logs", nil, func(w watcher) {
		w.expect(10*time.Second, "0:IDLE")
		save(w, "logs/a", "a\n")
		w.expect(4*time.Second, "0:FOUND 0:a")
		time.Sleep(time.Hour)
		w.expect(500*time.Millisecond, "")
		w.expect(20*time.Second, "0:IDLE")
		w.add("logs/a", "b\n")
		w.expect(100*time.Millisecond, "0:b")
		w.expect(6*time.Second, "0:IDLE")
	})
}

func TestFollowThroughRenames(t *testing.T) {
	watch(t, "log*", []string{"log", "a\n"}, func(w watcher) {
		w.expect(time.Second, "0:FOUND 0:a")
		must(w, os.Rename("log", "log.1"))
		w.add("log", "b\n")
		w.expect(time.Second, "1:FOUND 1:b")
		must(w, os.Rename("log.1", "old"))
		w.expect(time.Second, "")
		w.add("old", "late\nlast")
		w.expect(10*time.Second, "0:late 1:IDLE 0:last 0:IDLE")
	})
}

func TestFollowThroughTruncation(t *testing.T) {
	watch(t, "log", []string{"log", "one\ntwo"}, func(w watcher) {
		w.expect(time.Second, "0:FOUND 0:one")
		save(w, "log", "a\n")
		w.expect(time.Second, "0:two 0:a")
		save(w, "log", utf8Mark+"outgrown\n")
		w.expect(time.Second, "0:outgrown")
	})
}

func TestFollowArchiveAsItIsWritten(t *testing.T) {
	for _, kind := range []compression{gzipped, zstandard} {
		archive := compress(t, kind, "a\nb\n") + compress(t, kind, strings.Repeat("c\n", 50))
		watch(t, "*", nil, func(w watcher) {
			var got []string
			for i := range len(archive) {
				w.add("log"+string(kind), archive[i:i+1])
				got = append(got, w.during(100*time.Millisecond)...)
			}
			wantText(w.T, strings.Join(got, " "), "0:FOUND 0:a 0:b"+strings.Repeat(" 0:c", 50))
		})
	}
}

func TestFollowCountsArrivalsWhileUnread(t *testing.T) {
	watch(t, "*", []string{"a", "line\nline\n"}, func(w watcher) {
		w.during(time.Second)
		w.add("a", strings.Repeat("line\n", 100))
		w.add("b", strings.Repeat("line\n", 20))
		time.Sleep(time.Second)
		wantText(w.T, fmt.Sprint(w.source.Demand()), fmt.Sprint(connector.Demand{Arrived: 120, Backlog: 120}))
		w.during(time.Second)
		wantText(w.T, fmt.Sprint(w.source.Demand()), fmt.Sprint(connector.Demand{Arrived: 120}))
	})
}
