package sequence

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file/compression"
	"github.com/tsalps/tsalps/dataplane/connector/file/filetest"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
)

func TestResumingAnywhereChangesNothing(t *testing.T) {
	text := filetest.Numbered(700)
	wide, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text + "é")
	filetest.Must(t, err)
	filetest.InScratch(t, "in/a", text, "in/b", "", "in/c.gz", filetest.Compress(t, compression.Gzip, text+"open"),
		"in/d", "\ufeff"+text+"open",
		"in/e", wide, "in/f.zst", filetest.Compress(t, compression.Zstandard, wide), "in/g", "\ufeff"+"\n\n", "in/h", "x")
	for _, read := range []pipeline.Read{{URL: "in"}, {URL: "in/*", Replay: &pipeline.Replay{Loop: true}}} {
		want := opener().Transcript(t, read, 8000, filetest.UsualSize, filetest.Never)
		for seed := range uint64(3) {
			random := rand.New(rand.NewPCG(seed, 0))
			size, crash := func() int { return 1 << random.IntN(12) }, func() bool { return random.IntN(2) == 0 }
			filetest.WantText(t, opener().Transcript(t, read, 8000, size, crash), want)
		}
	}
}

func TestResumingInsideAnOverlongLine(t *testing.T) {
	filetest.InScratch(t, "in", "a\n"+strings.Repeat("x", connector.MaxLineBytes+format.PieceBytes+5)+"\nb\n")
	turn, read := false, pipeline.Read{URL: "in"}
	everyChunk := func() bool { turn = !turn; return turn }
	filetest.WantText(t, opener().Transcript(t, read, 99, filetest.UsualSize, everyChunk),
		opener().Transcript(t, read, 99, filetest.UsualSize, filetest.Never))
}

// readInto opens url and reads until it is in the middle of the file of this name.
func readInto(t *testing.T, url, name string) (connector.Source, int) {
	t.Helper()
	source, err := opener().Reopen(t, nil, pipeline.Read{URL: url}, func() {})
	filetest.Must(t, err)
	for {
		chunk, err := source.Read(t.Context(), filetest.Padded(2000))
		if filetest.Must(t, err); chunk.Name == name {
			return source, len(chunk.Text)
		}
	}
}

func TestAFileThatChangedUnderAPositionIsAnError(t *testing.T) {
	text := filetest.Numbered(2000)
	for name, pack := range map[string]func(string) string{
		"in":    func(text string) string { return text },
		"in.gz": func(text string) string { return filetest.Compress(t, compression.Gzip, text) },
	} {
		for _, changed := range []string{"", text[:1500], "x" + text[1:], text[:1500] + "x" + text[1500:]} {
			filetest.InScratch(t, name, pack(text))
			source, _ := readInto(t, name, name)
			source, err := opener().Reopen(t, source, pipeline.Read{URL: name}, func() { filetest.Save(t, name, pack(changed)) })
			filetest.Must(t, err)
			got, err := filetest.Rest(t, source)
			filetest.WantText(t, got, "")
			filetest.WantError(t, err, name, "has changed since the checkpoint")
		}
	}
	filetest.InScratch(t, "in/a", text, "in/b", text)
	source, _ := readInto(t, "in", "in/a")
	_, err := opener().Reopen(t, source, pipeline.Read{URL: "in"}, func() { filetest.Must(t, os.Remove("in/a")) })
	filetest.WantError(t, err, "in/a", "is gone")
	_, err = Open(&pipeline.Read{URL: "in"}, nil, connector.Resume{State: []byte("files 2\n")})
	filetest.WantError(t, err, `"files 2"`, "the version that wrote it")
}

func TestFilesThatComeGoAndGrowBetweenAttempts(t *testing.T) {
	text := filetest.Numbered(2000)
	filetest.InScratch(t, "in/b", "b\n", "in/c", "c\n", "in/d", text)
	source, read := readInto(t, "in", "in/d")
	source, err := opener().Reopen(t, source, pipeline.Read{URL: "in"}, func() {
		filetest.Must(t, os.Remove("in/b"))
		for name, content := range map[string]string{"a": "a\n", "c": "c\nlate\n", "d": text + "more\n", "e": "e\n"} {
			filetest.Save(t, "in/"+name, content)
		}
	})
	filetest.Must(t, err)
	got, err := filetest.Rest(t, source)
	filetest.Must(t, err)
	filetest.WantText(t, got, text[read:]+"more\na\ne\n")
}

func TestADirectoryWithGlobCharactersStaysLiteral(t *testing.T) {
	filetest.InScratch(t, "d[1]*/a[1]", "a\n", "d[1]*/b", "b\n", "d1/b", "other\n")
	for url, want := range map[string]string{"a[1]": "a\n", "*": "a\nb\n", "": "a\nb\n", "b": "b\n"} {
		filetest.WantText(t, readAll(t, `d\[1]\*/`+url), want)
	}
}

func BenchmarkPositionOfManyFiles(b *testing.B) {
	filetest.InScratch(b)
	const files = 10_000
	for i := range files {
		filetest.Save(b, fmt.Sprint("in/", i), "line\n")
	}
	for _, follow := range []bool{false, true} {
		b.Run(fmt.Sprint("follow=", follow), func(b *testing.B) {
			source := opener().Start(b, pipeline.Read{URL: "in", Follow: follow})
			for lines := 0; lines < files; {
				chunk, err := source.Read(b.Context(), filetest.Padded(64))
				filetest.Must(b, err)
				lines += chunk.Lines
			}
			for b.Loop() {
				state, err := source.Position()
				filetest.Must(b, err)
				b.ReportMetric(float64(len(state)), "bytes")
			}
		})
	}
}
