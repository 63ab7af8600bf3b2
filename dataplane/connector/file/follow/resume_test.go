package follow

import (
	"fmt"
	"math/rand/v2"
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

func TestFollowedFilesAreFoundAgain(t *testing.T) {
	move := func(w filetest.Watch, from, to string) { filetest.Must(w, os.Rename(from, to)) }
	for name, c := range map[string]struct {
		meanwhile func(w filetest.Watch)
		want      string
	}{
		"grown": {func(w filetest.Watch) { w.Add("a.log", "3\n") }, "0:FOUND 0:a3"},
		"swapped": {func(w filetest.Watch) {
			move(w, "a.log", "x")
			move(w, "b.log", "a.log")
			move(w, "x", "b.log")
			w.Add("a.log", "b2\n")
			w.Add("b.log", "3\n")
		}, "1:FOUND 0:FOUND 1:b2 0:a3"},
		"rotated out of the pattern": {func(w filetest.Watch) {
			w.Add("a.log", "3\n")
			move(w, "a.log", "a.log.1")
			w.Add("a.log", "new\n")
		}, "0:FOUND 2:FOUND 0:a3 2:new"},
		"rotated and compressed": {func(w filetest.Watch) {
			filetest.Save(w, "a.log.1.gz", filetest.Compress(w, compression.Gzip, "a1\na2\na3\n"))
			filetest.Must(w, os.Remove("a.log"))
		}, "0:a3"},
		"copied and truncated": {func(w filetest.Watch) {
			filetest.Save(w, "a-old", "a1\na2\na3\n")
			filetest.Save(w, "a.log", "new\n")
		}, "0:FOUND 2:FOUND 0:a3 2:new"},
		"renamed on another machine": {func(w filetest.Watch) {
			filetest.Save(w, "c.log", "b1\nb2\n")
			filetest.Must(w, os.Remove("b.log"))
		}, "0:FOUND 1:FOUND 1:b2"},
		"truncated": {func(w filetest.Watch) { filetest.Save(w, "b.log", "new\nlonger\n") }, "0:FOUND 1:FOUND 1:new 1:longer"},
		"removed":   {func(w filetest.Watch) { filetest.Must(w, os.Remove("b.log")) }, "0:FOUND 1:IDLE"},
	} {
		t.Run(name, func(t *testing.T) {
			filetest.InScratch(t, "a.log", "a1\na2\na", "b.log", "b1\n")
			synctest.Test(t, func(t *testing.T) {
				read := pipeline.Read{URL: "*.log", Follow: true}
				w := filetest.Watch{T: t, Source: opener().Start(t, read)}
				w.Expect(time.Second, "0:FOUND 1:FOUND 0:a1 0:a2 1:b1")
				var err error
				w.Source, err = opener().Reopen(t, w.Source, read, func() { c.meanwhile(w) })
				filetest.Must(t, err)
				w.Expect(time.Second, c.want)
				w.Source, err = opener().Reopen(t, w.Source, read, func() {})
				filetest.Must(t, err)
				filetest.WantText(t, strings.ReplaceAll(strings.Join(w.During(time.Second), ""), "0:FOUND", ""), "")
				filetest.Must(t, w.Source.Close())
			})
		})
	}
}

func TestFollowedFilesResumeAnywhere(t *testing.T) {
	text := filetest.Numbered(900)
	for name, content := range map[string]string{"log": "\ufeff" + text, "log.gz": filetest.Compress(t, compression.Gzip, text)} {
		filetest.InScratch(t, name, content)
		read, random := pipeline.Read{URL: name, Follow: true}, rand.New(rand.NewPCG(1, 0))
		got := opener().Transcript(t, read, 900, func() int { return 1 << random.IntN(9) }, func() bool { return random.IntN(3) == 0 })
		filetest.WantText(t, got, opener().Transcript(t, read, 900, filetest.UsualSize, filetest.Never))
	}
}

func TestFollowedTextThatVanishedUnreadIsRejected(t *testing.T) {
	filetest.InScratch(t, "log", "unread\n")
	read := pipeline.Read{URL: "log", Follow: true}
	source, err := opener().Reopen(t, opener().Start(t, read), read, func() { filetest.Must(t, os.Remove("log")) })
	filetest.Must(t, err)
	for range 2 {
		if chunk, _ := source.Read(t.Context(), filetest.Padded(8)); strings.Contains(chunk.Unreadable, "7 bytes unread") {
			return
		}
	}
	t.Fatal("nothing told of the loss")
}

func TestAFollowedPathThatMatchesNothingIsWarnedOf(t *testing.T) {
	filetest.InScratch(t, "log", "read\n")
	source := opener().Start(t, pipeline.Read{URL: "lgo", Follow: true})
	if warnings := fmt.Sprint(connector.WarningsOf(source)); !strings.Contains(warnings, `no file matches "lgo" yet`) {
		t.Fatal(warnings)
	}
}

func TestAFollowedFileThatVanishedInAnOutageIsWarnedOf(t *testing.T) {
	filetest.InScratch(t, "log", "read\n")
	read := pipeline.Read{URL: "log", Follow: true}
	source := opener().Start(t, read)
	for lines := 0; lines == 0; {
		chunk, err := source.Read(t.Context(), filetest.Padded(8))
		filetest.Must(t, err)
		lines = chunk.Lines
	}
	source, err := opener().Reopen(t, source, read, func() {})
	filetest.Must(t, err)
	filetest.WantText(t, fmt.Sprint(connector.WarningsOf(source)), "[]")
	source, err = opener().Reopen(t, source, read, func() { filetest.Must(t, os.Remove("log")) })
	filetest.Must(t, err)
	if warnings := fmt.Sprint(connector.WarningsOf(source)); !strings.Contains(warnings, `"log" was removed`) {
		t.Fatal(warnings)
	}
}

func TestALogThatRotatedInAnOutageKeepsItsOrder(t *testing.T) {
	watch(t, "log", []string{"log", "first\n"}, func(w filetest.Watch) {
		w.Expect(time.Second, "0:FOUND 0:first")
		var err error
		w.Source, err = opener().Reopen(w, w.Source, pipeline.Read{URL: "log", Follow: true}, func() {
			w.Add("log", "second\nthird\nfourth\n")
			filetest.Must(w, os.Rename("log", "log.1"))
			w.Add("log", "fifth\nsixth\n")
		})
		filetest.Must(w, err)
		w.Expect(time.Second, "0:FOUND 1:FOUND 0:second 0:third 0:fourth 1:fifth 1:sixth")
		filetest.Must(w, w.Source.Close())
	})
}
