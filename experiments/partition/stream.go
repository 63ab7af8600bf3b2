package partition

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file/sequence"
	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/text"
)

const (
	// MaxRecords bounds a stream, because it is held in memory.
	MaxRecords = 50_000_000
	// zipfKeys is the number of keys in a generated stream.
	zipfKeys = 10_000
)

// Stream is the keys of a run of records, hashed as the dataplane would hash them.
type Stream struct {
	Name   string
	Hashes []uint64
}

// Zipf returns a stream in which a key's share is in proportion to rank^-skew.
// Unless moveEvery is 0, the ranks pass to other keys after each moveEvery records.
func Zipf(skew float64, records, moveEvery int) Stream {
	cumulative, total := make([]float64, zipfKeys), 0.0
	for rank := range cumulative {
		total += math.Pow(float64(rank+1), -skew)
		cumulative[rank] = total
	}
	random := rand.New(rand.NewPCG(1, 1))
	keys, hashes := make([]uint64, zipfKeys), make([]uint64, records)
	for rank := range keys {
		keys[rank] = random.Uint64()
	}
	first := 0
	for i := range hashes {
		if moveEvery > 0 && i%moveEvery == 0 {
			first = random.IntN(zipfKeys)
		}
		rank, _ := slices.BinarySearch(cumulative, random.Float64()*total)
		hashes[i] = keys[(first+rank)%zipfKeys]
	}
	return Stream{fmt.Sprintf("zipf %g", skew), hashes}
}

// ReadKeys returns the lines of a file, directory or glob, each as one key.
func ReadKeys(ctx context.Context, url string) (Stream, error) {
	return read(ctx, url, func(chunk []byte, arena *record.Arena) record.Column {
		return record.Column{Type: record.String, Text: chunk, Spans: text.Lines(chunk, arena)}
	})
}

// ReadWords returns the keys that words(lower(line)) gives for a file, directory or glob.
func ReadWords(ctx context.Context, url string) (Stream, error) {
	lowerCase, splitter := text.LowerCase(), text.NewSplitter()
	return read(ctx, url, func(chunk []byte, arena *record.Arena) record.Column {
		chunk = slices.Grow(bytes.ToValidUTF8(chunk, []byte(" ")), record.Padding)
		lower := lowerCase.Convert(record.Column{Type: record.String, Text: chunk, Spans: text.Lines(chunk, arena)}, arena)
		words := splitter.Words(lower, arena)
		return record.Column{Type: record.String, Text: words.Text, Spans: words.Items}
	})
}

func read(ctx context.Context, url string, keysOf func(chunk []byte, arena *record.Arena) record.Column) (Stream, error) {
	const chunkBytes = 1 << 20
	source, err := sequence.Open(&pipeline.Read{URL: url}, nil, connector.Resume{})
	if err != nil {
		return Stream{}, err
	}
	defer source.Close() //nolint:errcheck // Nothing was written.
	var (
		stream = Stream{Name: url}
		buffer = make([]byte, chunkBytes, chunkBytes+record.Padding)
		arena  record.Arena
	)
	for len(stream.Hashes) <= MaxRecords {
		var chunk connector.Chunk
		switch chunk, err = source.Read(ctx, buffer); {
		case errors.Is(err, io.EOF) && len(stream.Hashes) == 0:
			return Stream{}, fmt.Errorf("%q has no keys", url)
		case errors.Is(err, io.EOF):
			return stream, nil
		case err != nil:
			return Stream{}, err
		case chunk.Unreadable != "":
			return Stream{}, fmt.Errorf("%q, line %d: %s", chunk.Name, chunk.FirstLine, chunk.Unreadable)
		case len(chunk.Text) > 0:
			keys := keysOf(chunk.Text, &arena)
			hashes := arena.Words(len(keys.Spans))
			partitioner.HashKeys([]record.Column{keys}, hashes)
			stream.Hashes = append(stream.Hashes, hashes...)
			arena.Reset()
		}
	}
	return Stream{}, fmt.Errorf("%q has more than %d keys; use a part of it", url, MaxRecords)
}
