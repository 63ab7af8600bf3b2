// Package starter writes a first pipeline for a sample of input.
//
// The start of the sample suggests a format, the fields, and for each field the types that it may have, the narrowest
// first. The real decoder then reads the sample, and a field that makes it reject a record moves on to its next type.
package starter

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file/sequence"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

const (
	// Fields are sought in the first startBytes of a sample, and their types are tried on the first testedBytes.
	startBytes, testedBytes = 4 << 20, 1 << 30
	chunkBytes              = 128 << 10
	// maxLevels is how deep a value may lie to get a field of its own.
	maxLevels = 4
)

// sample is the input that a pipeline is written for.
type sample struct{ url, encoding string }

// Options are all optional.
type Options struct {
	// Encoding names that of the sample, if it is not UTF-8.
	Encoding string
	// Demo has the pipeline replay the sample without end into a slow step, to show the controller at work.
	Demo bool
}

// Pipeline returns the text of a pipeline file that reads the file, directory or glob at url, and writes to standard output.
func Pipeline(ctx context.Context, url string, options Options) (string, error) {
	if info, err := os.Stat(url); url == pipeline.StandardStream || err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return "", errors.New("a sample is read more than once, so it cannot be a pipe; save some of it to a file")
	}
	if strings.Contains(url, "://") {
		return "", errors.New("a sample is a file on this machine, and no URL; save some records to one, and set the url afterwards")
	}
	start, err := readStart(ctx, url, options.Encoding)
	if err != nil {
		return "", err
	}
	d, err := choose(ctx, sample{url, options.Encoding}, start)
	if err != nil {
		return "", fmt.Errorf("%s: %w", url, err)
	}
	d.demo = options.Demo
	return d.render(), nil
}

// readStart returns the first whole lines, as padded UTF-8.
func readStart(ctx context.Context, url, encoding string) (start []byte, err error) {
	read := &pipeline.Read{URL: url}
	if read.Spelling.Encoding, err = pipeline.Encoding(cmp.Or(encoding, "utf-8")); err != nil {
		return nil, err
	}
	err = eachChunk(ctx, read, startBytes, func(chunk connector.Chunk) error {
		start = append(start, chunk.Text...)
		return nil
	})
	return connector.Place(nil, start), err
}

// eachChunk visits the chunks of a source until it ends, or has given so many bytes.
func eachChunk(ctx context.Context, read *pipeline.Read, limit int, visit func(connector.Chunk) error) error {
	source, err := sequence.Open(read, nil, connector.Resume{})
	if err != nil {
		return err
	}
	defer source.Close() //nolint:errcheck // It is only read.
	for buffer := make([]byte, chunkBytes, chunkBytes+record.Padding); limit > 0 && err == nil; {
		var chunk connector.Chunk
		if chunk, err = source.Read(ctx, buffer); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil && len(chunk.Text) > 0 {
			limit, err = limit-len(chunk.Text), visit(chunk)
		}
	}
	return err
}

// choose returns the draft for the format that suits the sample.
func choose(ctx context.Context, from sample, start []byte) (*draft, error) {
	text, named := bytes.TrimSpace(start), pipeline.FormatOf(from.url)
	switch {
	case len(text) == 0:
		return nil, errors.New("it is empty; name a file with a few records in it")
	case format.IsAvro(start) || named == pipeline.Avro:
		d, err := avroDraft(from, start)
		if err != nil {
			return nil, err
		}
		return d, d.settle(ctx)
	case bytes.IndexByte(start[:min(len(start), format.SampleBytes)], 0) >= 0:
		return nil, errors.New("it is neither text nor Avro; save a spreadsheet as CSV, and end an archive's name with .gz or .zst")
	case named == pipeline.CSV && from.encoding == "" && !utf8.Valid(start):
		return nil, errors.New("it is not valid UTF-8; name its encoding, such as --encoding windows-1252 for Excel " +
			"in Western Europe and America, or --encoding utf-8 to have the bad lines rejected")
	}
	if d := jsonDraft(from, start); d != nil {
		return d, d.settle(ctx)
	} else if (text[0] == '{' || text[0] == '[') && strings.Contains(strings.ToLower(filepath.Base(from.url)), "json") {
		return nil, errors.New("JSON is read as one object a line: convert a document with jq -c . and an array with jq -c '.[]'")
	}
	if d := accessLogDraft(from, start); d != nil {
		return d, d.settle(ctx)
	}
	if d := csvDraft(from, start, named == pipeline.CSV); d != nil {
		// Prose and logs may start like CSV, but do not go on so.
		if err := d.settle(ctx); named == pipeline.CSV || err == nil && d.rejected*100 <= d.records {
			return d, err
		}
	}
	d := &draft{sample: from, format: pipeline.Lines}
	return d, d.settle(ctx)
}

func avroDraft(from sample, start []byte) (*draft, error) {
	fields, err := format.AvroFields(start, maxLevels)
	if err != nil {
		return nil, err
	}
	d := &draft{sample: from, format: pipeline.Avro}
	for _, found := range fields {
		d.add(found.Path, []guess{{Type: found.Type}, {Type: record.String}, {Type: record.JSON}}, "")
	}
	if len(d.fields) == 0 {
		return nil, errors.New("its Avro schema is no record with fields")
	}
	return d, nil
}

// accessLogDraft returns nil unless most lines are those of a web server.
func accessLogDraft(from sample, start []byte) *draft {
	var best *draft
	most := 0
	for _, pattern := range []string{"combined", "common"} {
		d := &draft{sample: from, format: pipeline.Lines, options: []string{"pattern: " + pattern}, time: "time"}
		read, err := d.read()
		if err != nil {
			return nil
		}
		// Whatever matches combined matches common too, which has to do clearly better.
		batch, failures := format.NewDecoder(read).Decode(record.Origin{Text: start, FirstLine: 1}, new(record.Arena))
		if batch.Rows > len(failures) && batch.Rows > most+most/100 {
			best, most = d, batch.Rows
		}
	}
	return best
}
