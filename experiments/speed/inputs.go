package speed

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file/sequence"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// lapShift moves each repetition of the comments on in time, so that it makes windows of its own.
const lapShift = 200 * 24 * time.Hour

// input is what a job reads.
type input struct {
	url          string
	bytes, lines int64
}

func (s *suite) makeInputs(ctx context.Context, scale int64) (books, comments input, err error) {
	size := scale * s.config.Megabytes * 1e6
	unchanged := func(line []byte, _ int64) []byte { return line }
	books, err = repeat(ctx, s.config.Books, s.Path(fmt.Sprint("books", scale)), size, unchanged)
	if err != nil {
		return books, comments, err
	}
	created := regexp.MustCompile(`"created_utc": ?"?(\d+)`)
	var shifted []byte
	shift := func(line []byte, lap int64) []byte {
		found := created.FindSubmatchIndex(line)
		if found == nil {
			return line
		}
		seconds, _ := strconv.ParseInt(string(line[found[2]:found[3]]), 10, 64) // They are digits.
		shifted = strconv.AppendInt(append(shifted[:0], line[:found[2]]...), seconds+lap*int64(lapShift.Seconds()), 10)
		return append(shifted, line[found[3]:]...)
	}
	comments, err = repeat(ctx, s.config.Comments, s.Path(fmt.Sprint("comments", scale)), 2*size, shift)
	return books, comments, err
}

// repeat writes the lines of the files at url to path, over and over, until it has the given size.
func repeat(ctx context.Context, url, path string, size int64, change func(line []byte, lap int64) []byte) (input, error) {
	made := input{url: path}
	out, err := os.Create(path)
	if err != nil {
		return made, err
	}
	buffered := bufio.NewWriterSize(out, 1<<20)
	for lap := int64(0); made.bytes < size && err == nil; lap++ {
		err = eachLine(ctx, url, func(line []byte) bool {
			written, _ := buffered.Write(change(line, lap)) // Flush reports the error.
			made.bytes, made.lines = made.bytes+int64(written), made.lines+1
			return made.bytes < size
		})
		if err = errors.Join(err, buffered.Flush()); err == nil && made.bytes == 0 {
			err = fmt.Errorf("%s has no lines", url)
		}
	}
	// Pages that are still being written to disk would slow the runs.
	return made, errors.Join(err, out.Sync(), out.Close())
}

// uniformKeys writes a file of about the given size, whose lines are drawn evenly from 50,000 keys.
func uniformKeys(path string, size int64) (input, error) {
	made, random := input{url: path}, rand.New(rand.NewPCG(1, 1))
	text := make([]byte, 0, size)
	for ; int64(len(text)) < size-10; made.lines++ {
		text = append(strconv.AppendInt(append(text, "key "...), random.Int64N(50_000), 10), '\n')
	}
	return made, os.WriteFile(path, text, 0o600)
}

// eachLine calls more with each line, newline included, until it returns false.
func eachLine(ctx context.Context, url string, more func(line []byte) bool) error {
	source, err := sequence.Open(&pipeline.Read{URL: url}, nil, connector.Resume{})
	if err != nil {
		return err
	}
	defer source.Close() //nolint:errcheck // It is only read.
	const bufferBytes = 64 << 10
	buffer := make([]byte, bufferBytes, bufferBytes+record.Padding)
	for {
		chunk, err := source.Read(ctx, buffer)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for line := range bytes.Lines(chunk.Text) {
			if !more(line) {
				return nil
			}
		}
	}
}

// head returns an input of the first lines of another.
func head(ctx context.Context, of input, lines int64) (input, error) {
	made := input{url: of.url + ".head"}
	var text []byte
	err := eachLine(ctx, of.url, func(line []byte) bool {
		text, made.lines = append(text, line...), made.lines+1
		return made.lines < lines
	})
	return made, errors.Join(err, os.WriteFile(made.url, text, 0o600))
}
