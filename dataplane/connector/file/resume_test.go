package file

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
)

// reopen closes source, which may be nil, lets things happen, and opens another at its position.
func reopen(tb testing.TB, source connector.Source, read pipeline.Read, meanwhile func()) (connector.Source, error) {
	tb.Helper()
	var state []byte
	if source != nil {
		var err error
		state, err = source.Position()
		must(tb, errors.Join(err, source.Close()))
	}
	meanwhile()
	return Open(&read, nil, connector.Resume{Pipeline: "p", State: state})
}

// transcript returns up to most lines with their places, and resumes after a chunk whenever crash says so.
func transcript(t *testing.T, read pipeline.Read, most int, size func() int, crash func() bool) string {
	t.Helper()
	source, err := reopen(t, nil, read, func() {})
	must(t, err)
	var lines []string
	for len(lines) < most {
		chunk, err := source.Read(t.Context(), padded(size()))
		if errors.Is(err, io.EOF) {
			break
		}
		must(t, err)
		for line := range strings.Lines(string(chunk.Text)) {
			lines = append(lines, fmt.Sprintf("%s:%d:%s:%d:%.40s", chunk.Name, chunk.FirstLine, chunk.Unreadable, len(line), line))
			chunk.FirstLine++
		}
		for crash() {
			source, err = reopen(t, source, read, func() {})
			must(t, err)
		}
	}
	must(t, source.Close())
	return strings.Join(lines[:min(most, len(lines))], "")
}

func never() bool { return false }

func TestResumingAnywhereChangesNothing(t *testing.T) {
	text := numbered(700)
	wide, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text + "é")
	must(t, err)
	inScratch(t, "in/a", text, "in/b", "", "in/c.gz", compress(t, gzipped, text+"open"), "in/d", utf8Mark+text+"open",
		"in/e", wide, "in/f.zst", compress(t, zstandard, wide), "in/g", utf8Mark+"\n\n", "in/h", "x")
	for _, read := range []pipeline.Read{{URL: "in"}, {URL: "in/*", Replay: &pipeline.Replay{Loop: true}}} {
		want := transcript(t, read, 8000, usualSize, never)
		for seed := range uint64(3) {
			random := rand.New(rand.NewPCG(seed, 0))
			size, crash := func() int { return 1 << random.IntN(12) }, func() bool { return random.IntN(2) == 0 }
			wantText(t, transcript(t, read, 8000, size, crash), want)
		}
	}
}

func TestResumingInsideAnOverlongLine(t *testing.T) {
	inScratch(t, "in", "a\n"+strings.Repeat("x", connector.MaxLineBytes+format.PieceBytes+5)+"\nb\n")
	turn, read := false, pipeline.Read{URL: "in"}
	everyChunk := func() bool { turn = !turn; return turn }
	wantText(t, transcript(t, read, 99, usualSize, everyChunk), transcript(t, read, 99, usualSize, never))
}

// readInto opens url and reads until it is in the middle of the file of this name.
func readInto(t *testing.T, url, name string) (connector.Source, int) {
	t.Helper()
	source, err := reopen(t, nil, pipeline.Read{URL: url}, func() {})
	must(t, err)
	for {
		chunk, err := source.Read(t.Context(), padded(2000))
		if must(t, err); chunk.Name == name {
			return source, len(chunk.Text)
		}
	}
}

func rest(t *testing.T, source connector.Source) (string, error) {
	t.Helper()
	var text strings.Builder
	for {
		chunk, err := source.Read(t.Context(), padded(4096))
		if text.Write(chunk.Text); errors.Is(err, io.EOF) {
			return text.String(), source.Close()
		} else if err != nil {
			return text.String(), errors.Join(err, source.Close())
		}
	}
}

func TestAFileThatChangedUnderAPositionIsAnError(t *testing.T) {
	text := numbered(2000)
	for name, pack := range map[string]func(string) string{
		"in": func(text string) string { return text }, "in.gz": func(text string) string { return compress(t, gzipped, text) },
	} {
		for _, changed := range []string{"", text[:1500], "x" + text[1:], text[:1500] + "x" + text[1500:]} {
			inScratch(t, name, pack(text))
			source, _ := readInto(t, name, name)
			source, err := reopen(t, source, pipeline.Read{URL: name}, func() { save(t, name, pack(changed)) })
			must(t, err)
			got, err := rest(t, source)
			wantText(t, got, "")
			wantError(t, err, name, "has changed since the checkpoint")
		}
	}
	inScratch(t, "in/a", text, "in/b", text)
	source, _ := readInto(t, "in", "in/a")
	_, err := reopen(t, source, pipeline.Read{URL: "in"}, func() { must(t, os.Remove("in/a")) })
	wantError(t, err, "in/a", "is gone")
	_, err = Open(&pipeline.Read{URL: "in"}, nil, connector.Resume{State: []byte("files 2\n")})
	wantError(t, err, `"files 2"`, "the version that wrote it")
}

func TestFilesThatComeGoAndGrowBetweenAttempts(t *testing.T) {
	text := numbered(2000)
	inScratch(t, "in/b", "b\n", "in/c", "c\n", "in/d", text)
	source, read := readInto(t, "in", "in/d")
	source, err := reopen(t, source, pipeline.Read{URL: "in"}, func() {
		must(t, os.Remove("in/b"))
		for name, content := range map[string]string{"a": "a\n", "c": "c\nlate\n", "d": text + "more\n", "e": "e\n"} {
			save(t, "in/"+name, content)
		}
	})
	must(t, err)
	got, err := rest(t, source)
	must(t, err)
	wantText(t, got, text[read:]+"more\na\ne\n")
}

func TestADirectoryWithGlobCharactersStaysLiteral(t *testing.T) {
	inScratch(t, "d[1]*/a[1]", "a\n", "d[1]*/b", "b\n", "d1/b", "other\n")
	for url, want := range map[string]string{"a[1]": "a\n", "*": "a\nb\n", "": "a\nb\n", "b": "b\n"} {
		wantText(t, readAll(t, `d\[1]\*/`+url), want)
	}
	wantError(t, Overlap([]*pipeline.Read{{URL: `d\[1]\*/new`, Follow: true}}, outputsAt("d[1]*/new/")), "would read")
}

func TestFollowedFilesAreFoundAgain(t *testing.T) {
	move := func(w watcher, from, to string) { must(w, os.Rename(from, to)) }
	for name, c := range map[string]struct {
		meanwhile func(w watcher)
		want      string
	}{
		"grown": {func(w watcher) { w.add("a.log", "3\n") }, "0:FOUND 0:a3"},
		"swapped": {func(w watcher) {
			move(w, "a.log", "x")
			move(w, "b.log", "a.log")
			move(w, "x", "b.log")
			w.add("a.log", "b2\n")
			w.add("b.log", "3\n")
		}, "1:FOUND 0:FOUND 1:b2 0:a3"},
		"rotated out of the pattern": {func(w watcher) {
			w.add("a.log", "3\n")
			move(w, "a.log", "a.log.1")
			w.add("a.log", "new\n")
		}, "0:FOUND 2:FOUND 0:a3 2:new"},
		"rotated and compressed": {func(w watcher) {
			save(w, "a.log.1.gz", compress(w, gzipped, "a1\na2\na3\n"))
			must(w, os.Remove("a.log"))
		}, "0:a3"},
		"copied and truncated": {func(w watcher) {
			save(w, "a-old", "a1\na2\na3\n")
			save(w, "a.log", "new\n")
		}, "0:FOUND 2:FOUND 0:a3 2:new"},
		"renamed on another machine": {func(w watcher) {
			save(w, "c.log", "b1\nb2\n")
			must(w, os.Remove("b.log"))
		}, "0:FOUND 1:FOUND 1:b2"},
		"truncated": {func(w watcher) { save(w, "b.log", "new\nlonger\n") }, "0:FOUND 1:FOUND 1:new 1:longer"},
		"removed":   {func(w watcher) { must(w, os.Remove("b.log")) }, "0:FOUND 1:IDLE"},
	} {
		t.Run(name, func(t *testing.T) {
			inScratch(t, "a.log", "a1\na2\na", "b.log", "b1\n")
			synctest.Test(t, func(t *testing.T) {
				read := pipeline.Read{URL: "*.log", Follow: true}
				w := watcher{t, open(t, read)}
				w.expect(time.Second, "0:FOUND 1:FOUND 0:a1 0:a2 1:b1")
				var err error
				w.source, err = reopen(t, w.source, read, func() { c.meanwhile(w) })
				must(t, err)
				w.expect(time.Second, c.want)
				w.source, err = reopen(t, w.source, read, func() {})
				must(t, err)
				wantText(t, strings.ReplaceAll(strings.Join(w.during(time.Second), ""), "0:FOUND", ""), "")
				must(t, w.source.Close())
			})
		})
	}
}

func TestFollowedFilesResumeAnywhere(t *testing.T) {
	for name, content := range map[string]string{"log": utf8Mark + numbered(900), "log.gz": compress(t, gzipped, numbered(900))} {
		inScratch(t, name, content)
		read, random := pipeline.Read{URL: name, Follow: true}, rand.New(rand.NewPCG(1, 0))
		got := transcript(t, read, 900, func() int { return 1 << random.IntN(9) }, func() bool { return random.IntN(3) == 0 })
		wantText(t, got, transcript(t, read, 900, usualSize, never))
	}
}

func TestFollowedTextThatVanishedUnreadIsRejected(t *testing.T) {
	inScratch(t, "log", "unread\n")
	read := pipeline.Read{URL: "log", Follow: true}
	source, err := reopen(t, open(t, read), read, func() { must(t, os.Remove("log")) })
	must(t, err)
	for range 2 {
		if chunk, _ := source.Read(t.Context(), padded(8)); strings.Contains(chunk.Unreadable, "7 bytes unread") {
			return
		}
	}
	t.Fatal("nothing told of the loss")
}

func TestAFollowedFileThatVanishedInAnOutageIsWarnedOf(t *testing.T) {
	inScratch(t, "log", "read\n")
	read := pipeline.Read{URL: "log", Follow: true}
	source := open(t, read)
	for lines := 0; lines == 0; {
		chunk, err := source.Read(t.Context(), padded(8))
		must(t, err)
		lines = chunk.Lines
	}
	source, err := reopen(t, source, read, func() {})
	must(t, err)
	wantText(t, fmt.Sprint(connector.WarningsOf(source)), "[]")
	source, err = reopen(t, source, read, func() { must(t, os.Remove("log")) })
	must(t, err)
	if warnings := fmt.Sprint(connector.WarningsOf(source)); !strings.Contains(warnings, `"log" was removed`) {
		t.Fatal(warnings)
	}
}

func BenchmarkPositionOfManyFiles(b *testing.B) {
	inScratch(b)
	const files = 10_000
	for i := range files {
		save(b, fmt.Sprint("in/", i), "line\n")
	}
	for _, follow := range []bool{false, true} {
		b.Run(fmt.Sprint("follow=", follow), func(b *testing.B) {
			source := open(b, pipeline.Read{URL: "in", Follow: follow})
			for lines := 0; lines < files; {
				chunk, err := source.Read(b.Context(), padded(64))
				must(b, err)
				lines += chunk.Lines
			}
			for b.Loop() {
				state, err := source.Position()
				must(b, err)
				b.ReportMetric(float64(len(state)), "bytes")
			}
		})
	}
}
