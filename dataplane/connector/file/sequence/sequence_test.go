package sequence

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file/compression"
	"github.com/tsalps/tsalps/dataplane/connector/file/filetest"
	"github.com/tsalps/tsalps/dataplane/connector/file/follow"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
)

func opener() filetest.Opener {
	return func(read *pipeline.Read, resume connector.Resume) (connector.Source, error) {
		if read.Follow {
			return follow.Open(read, resume, follow.Options{})
		}
		return Open(read, nil, resume)
	}
}

func readAll(t *testing.T, url string) string {
	t.Helper()
	source, err := Open(&pipeline.Read{URL: url}, nil, connector.Resume{})
	filetest.Must(t, err)
	text, err := filetest.Drain(t, source, filetest.UsualSize)
	filetest.Must(t, errors.Join(err, source.Close()))
	return text
}

func TestAnyFilesReadBackWithAnyBuffers(t *testing.T) {
	for seed := range uint64(40) {
		filetest.InScratch(t)
		random := rand.New(rand.NewPCG(seed, 0))
		var want strings.Builder
		for i := range 1 + random.IntN(6) {
			var lines []string
			for range random.IntN(30) {
				lines = append(lines, strings.Repeat([]string{"a", "é", "😀", "\r"}[random.IntN(4)], random.IntN(1<<random.IntN(16))))
			}
			text := strings.Join(lines, "\n")
			want.WriteString(filetest.Terminated(text))
			switch random.IntN(4) {
			case 0:
				text = "\ufeff" + text
			case 1:
				text, _ = unicode.UTF16(random.IntN(2) == 0, unicode.UseBOM).NewEncoder().String(text)
			}
			kind := []compression.Kind{compression.None, compression.Gzip, compression.Zstandard}[random.IntN(3)]
			if kind != compression.None {
				text = filetest.Compress(t, kind, text)
			}
			filetest.Save(t, fmt.Sprintf("%d%s", i, kind), text)
		}
		source := opener().Start(t, pipeline.Read{URL: "."})
		got, err := filetest.Drain(t, source, func() int { return 1 + random.IntN(1<<random.IntN(18)) })
		filetest.Must(t, err)
		filetest.WantText(t, got, want.String())
		if demand := source.Demand(); demand != (connector.Demand{}) {
			t.Fatalf("seed %d: demand at the end is %+v", seed, demand)
		}
	}
}

func TestWhatAURLStandsFor(t *testing.T) {
	filetest.InScratch(t, "d/b.txt", "b", "d/a.txt", "a", "d/.h.txt", "h", "d/sub/c.txt", "c", "d/.git/e.txt", "e",
		"x[1].txt", "literal", "x1.txt", "glob", "empty/.keep", "", "deep/er/f", "f")
	for url, want := range map[string]string{
		"d": "a\nb\n", "d/": "a\nb\n", "./d/*": "a\nb\n", "d/.*.txt": "h\n", "d/*/*.txt": "c\n", "d/.git/*": "e\n",
		"d/.h.txt": "h\n", "x[1].txt": "literal\n", "x[0-9].txt": "glob\n", "empty": "", os.DevNull: "",
	} {
		filetest.WantText(t, readAll(t, url), want)
	}
	for url, want := range map[string]string{
		"missing": "no such file", "*.json": "no file matches", "deep": `"deep/*/*"`, "deep/*": `"deep/*/*"`, "[": "syntax error",
	} {
		_, err := Open(&pipeline.Read{URL: url}, nil, connector.Resume{})
		filetest.WantError(t, err, url, want)
	}
	source, err := Open(&pipeline.Read{URL: "d/*"}, func(path string) bool { return path == "d/a.txt" }, connector.Resume{})
	filetest.Must(t, err)
	got, err := filetest.Drain(t, source, filetest.UsualSize)
	filetest.Must(t, err)
	filetest.WantText(t, got, "b\n")
}

func TestBadArchivesGiveTheirGoodLinesFirst(t *testing.T) {
	text := filetest.Numbered(100_000)
	for _, kind := range []compression.Kind{compression.Gzip, compression.Zstandard} {
		whole, name := filetest.Compress(t, kind, text), "in"+string(kind)
		for content, cause := range map[string]string{whole[:len(whole)*3/4]: "cut short", whole + "not an archive": "damaged"} {
			filetest.InScratch(t, name, content)
			got, err := filetest.Drain(t, opener().Start(t, pipeline.Read{URL: name}), filetest.UsualSize)
			filetest.WantError(t, err, name, cause)
			if len(got) < len(text)/2 || !strings.HasPrefix(text, got) {
				t.Fatalf("%s, %s: got %d bytes of %d", name, cause, len(got), len(text))
			}
		}
	}
	filetest.InScratch(t, "wide.zst", "\x28\xb5\x2f\xfd\x00\xa8\x01\x00\x00") // An empty frame that asks for 2 GiB.
	_, err := filetest.Drain(t, opener().Start(t, pipeline.Read{URL: "wide.zst"}), filetest.UsualSize)
	filetest.WantError(t, err, "wide.zst", "window over 128 MiB")
}

func TestLineOverTheLimitComesInPieces(t *testing.T) {
	longest := strings.Repeat("x", connector.MaxLineBytes)
	filetest.InScratch(t, "in", longest+"\n"+longest+"y\nafter\n"+longest+longest[:format.PieceBytes])
	source := opener().Start(t, pipeline.Read{URL: "in"})
	got := map[string]int{}
	for {
		chunk, err := source.Read(t.Context(), filetest.Padded(4096))
		if errors.Is(err, io.EOF) {
			break
		}
		filetest.Must(t, err)
		got[fmt.Sprint(chunk.FirstLine, " ", chunk.Unreadable != "")] += len(chunk.Text)
	}
	want := map[string]int{
		"1 false": len(longest) + 1, "2 true": len(longest) + 2, "3 false": 6, "4 true": len(longest) + format.PieceBytes + 1,
	}
	filetest.WantText(t, fmt.Sprint(got), fmt.Sprint(want))
}

func TestBacklogIsEstimatedFromTheBytesLeft(t *testing.T) {
	const lines = 200_000
	text := filetest.Numbered(lines)
	filetest.InScratch(t, "in", text, "in.gz", filetest.Compress(t, compression.Gzip, text))
	for _, url := range []string{"in", "in.gz"} {
		source, left := opener().Start(t, pipeline.Read{URL: url}), int64(lines)
		for left > lines/2 {
			chunk, err := source.Read(t.Context(), filetest.Padded(4096))
			filetest.Must(t, err)
			left -= int64(chunk.Lines)
		}
		if got := source.Demand().Backlog; got < left*3/4 || got > left*5/4 {
			t.Errorf("%s: backlog %d with %d lines left", url, got, left)
		}
	}
}

func TestLoop(t *testing.T) {
	filetest.InScratch(t, "in/a", "a", "in/b.gz", filetest.Compress(t, compression.Gzip, "b\n"), "empty/a", "", "empty/b.gz", "")
	source := opener().Start(t, pipeline.Read{URL: "in", Replay: &pipeline.Replay{Loop: true}})
	var got []byte
	for len(got) < 20 {
		chunk, err := source.Read(t.Context(), filetest.Padded(64))
		filetest.Must(t, err)
		got = append(got, chunk.Text...)
	}
	filetest.WantText(t, string(got), strings.Repeat("a\nb\n", 5))

	source = opener().Start(t, pipeline.Read{URL: "empty", Replay: &pipeline.Replay{Loop: true}})
	text, err := filetest.Drain(t, source, filetest.UsualSize)
	filetest.Must(t, err)
	filetest.WantText(t, text, "")
}

func TestNamedPipe(t *testing.T) {
	filetest.InScratch(t)
	filetest.Must(t, syscall.Mkfifo("pipe", 0o600))
	source := opener().Start(t, pipeline.Read{URL: "pipe"})
	if chunk, err := source.Read(t.Context(), filetest.Padded(64)); err != nil || len(chunk.Text) > 0 || !source.Demand().Unknown {
		t.Fatalf("with no writer: %+v, %v", chunk, err)
	}
	filetest.Save(t, "pipe", "a\nb\n")
	got, err := filetest.Drain(t, source, filetest.UsualSize)
	filetest.Must(t, err)
	filetest.WantText(t, got, "a\nb\n")
}

func TestPlainFileIsReadWithoutAllocating(t *testing.T) {
	filetest.InScratch(t, "in", filetest.Numbered(10_000))
	source, buffer := opener().Start(t, pipeline.Read{URL: "in"}), filetest.Padded(64)
	if allocations := testing.AllocsPerRun(1000, func() { _, _ = source.Read(t.Context(), buffer) }); allocations > 0 {
		t.Fatalf("%v allocations a chunk", allocations)
	}
}

func BenchmarkRead(b *testing.B) {
	text := filetest.Numbered(2_000_000)
	filetest.InScratch(b, "plain", text, "in.gz", filetest.Compress(b, compression.Gzip, text),
		"in.zst", filetest.Compress(b, compression.Zstandard, text))
	const smallFiles = 2000
	for i := range smallFiles {
		filetest.Save(b, fmt.Sprint("small/", i), text[:len(text)/smallFiles])
	}
	for _, url := range []string{"plain", "in.gz", "in.zst", "small"} {
		b.Run(url, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			buffer := filetest.Padded(256 << 10)
			for b.Loop() {
				source, err := Open(&pipeline.Read{URL: url}, nil, connector.Resume{})
				filetest.Must(b, err)
				for err == nil {
					_, err = source.Read(b.Context(), buffer)
				}
				filetest.Must(b, source.Close())
			}
		})
	}
}
