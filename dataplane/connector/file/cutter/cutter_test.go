package cutter

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file/filetest"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

func csvOfNotes() *pipeline.Read {
	note := pipeline.SourceField{Field: record.Field{Name: "note", Type: record.String}, Path: []string{"note"}}
	return &pipeline.Read{Format: pipeline.CSV, Fields: []pipeline.SourceField{note}}
}

func TestLinesThatEndWithCRMayComeByteByByte(t *testing.T) {
	lines := 0
	trickle := iotest.OneByteReader(strings.NewReader("id,note\r1,a\r2,b\r"))
	for chunk := range Chunks("in", trickle, csvOfNotes(), filetest.Padded(100)) {
		lines += chunk.Lines
	}
	if lines != 2 {
		t.Errorf("byte by byte, it has %d rows", lines)
	}
}

func TestAStrayQuoteHoldsBackNoMoreThanTheLimit(t *testing.T) {
	row := "2," + strings.Repeat("x", 1<<16) + "\n"
	rows := connector.MaxLineBytes/len(row) + 2
	reader := io.MultiReader(strings.NewReader("id,note\n1,\"stray\n"+strings.Repeat(row, rows)), iotest.ErrReader(ErrNothingYet))
	lines := 0
	for chunk := range Chunks("in", reader, csvOfNotes(), filetest.Padded(1<<17)) {
		lines += chunk.Lines
	}
	if lines != rows+1 {
		t.Errorf("got %d lines of %d", lines, rows+1)
	}
}

func TestLittleIsKeptOfALineFarOverTheLimit(t *testing.T) {
	const pieces = 8
	reader := strings.NewReader(strings.Repeat("x", keptBytes+pieces*format.PieceBytes) + "end\nafter\n")
	rejected, lines, last := 0, 0, ""
	for chunk := range Chunks("in", reader, &pipeline.Read{}, filetest.Padded(100)) {
		if lines += chunk.Lines; chunk.Unreadable != "" {
			rejected += len(chunk.Text)
		} else {
			last = string(chunk.Text)
		}
	}
	if rejected != keptBytes+pieces*stubBytes+len("end\n") || lines != 2 || last != "after\n" {
		t.Errorf("it rejected %d bytes, counted %d lines, and ended with %.20q", rejected, lines, last)
	}
}

func FuzzCutter(f *testing.F) {
	f.Add("a\nbb\n\nccc", uint8(2), false)
	f.Add("\xef\xbb\xbfa\n", uint8(0), true)
	f.Add("\xff\xfea\x00\n\x00b", uint8(5), true)
	f.Fuzz(func(t *testing.T, text string, size uint8, trickle bool) {
		reader := io.Reader(strings.NewReader(text))
		if trickle {
			reader = iotest.OneByteReader(reader)
		}
		got, err := filetest.Drain(t, Stream("fuzz", reader, new(pipeline.Read)), func() int { return int(size) + 1 })
		filetest.Must(t, err)
		want, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), []byte(text))
		filetest.Must(t, err)
		filetest.WantText(t, got, filetest.Terminated(string(want)))
	})
}

func TestCancelledStreamFirstDeliversWhatItTook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := io.Pipe()
		source := Stream("stdin", reader, new(pipeline.Read))
		var taken bytes.Buffer
		go func() {
			for i := 0; ; i++ {
				if _, err := fmt.Fprintf(io.MultiWriter(writer, &taken), "%d\n%[1]d\n", i); err != nil {
					return
				}
			}
		}()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var got []byte
		var err error
		for err == nil {
			var chunk connector.Chunk
			chunk, err = source.Read(ctx, filetest.Padded(4))
			if got = append(got, chunk.Text...); len(got) > 100 {
				cancel()
			}
		}
		filetest.Must(t, errors.Join(source.Close(), reader.Close()))
		synctest.Wait()
		filetest.WantError(t, err, context.Canceled.Error())
		filetest.WantText(t, string(got), taken.String())
	})
}
