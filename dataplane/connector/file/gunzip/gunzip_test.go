package gunzip

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
)

// sample has bytes of very uneven frequency, which make long code words, and repeats of every length and distance.
func sample(random *rand.Rand, size int) []byte {
	var text []byte
	for spread := 1 + 40*random.Float64(); len(text) < size; {
		if text = append(text, byte(spread*random.ExpFloat64())); random.IntN(8) == 0 {
			from := len(text) - 1 - random.IntN(min(len(text), 1<<random.IntN(17)))
			for i := range random.IntN(1 << random.IntN(10)) {
				text = append(text, text[from+i])
			}
		}
	}
	return text
}

// pack makes a member that is flushed after each part. It writes to memory, which cannot fail.
func pack(level int, parts ...[]byte) []byte {
	var archive bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&archive, level)
	writer.Name = "sample"
	for _, part := range parts {
		_, _ = writer.Write(part)
		_ = writer.Flush()
	}
	_ = writer.Close()
	return archive.Bytes()
}

func (r *Reader) readAll(archive io.Reader) ([]byte, error) {
	r.Reset(archive)
	return io.ReadAll(r)
}

func TestReadsWhatWasPacked(t *testing.T) {
	reader := new(Reader)
	for seed := range uint64(48) {
		random := rand.New(rand.NewPCG(seed, 0))
		first, second := sample(random, 1<<random.IntN(20)), sample(random, random.IntN(3)*200)
		level := gzip.HuffmanOnly + int(seed%12)
		var archive io.Reader = bytes.NewReader(append(pack(level, first, second), pack(level, second)...))
		if len(first) < 1<<16 {
			archive = iotest.DataErrReader(iotest.OneByteReader(archive))
		}
		if got, err := reader.readAll(archive); err != nil || !bytes.Equal(got, bytes.Join([][]byte{first, second, second}, nil)) {
			t.Fatalf("seed %d: %d bytes, %v", seed, len(got), err)
		}
	}
}

func TestArchiveThatIsCutShort(t *testing.T) {
	const afterFlush = 13 // An empty last block, and the trailer.
	text, reader := sample(rand.New(rand.NewPCG(1, 0)), 3000), new(Reader)
	for _, level := range []int{gzip.NoCompression, gzip.BestCompression} {
		archive := pack(level, text)
		for size := 1; size < len(archive); size++ {
			got, err := reader.readAll(bytes.NewReader(archive[:size]))
			if !errors.Is(err, io.ErrUnexpectedEOF) || !bytes.HasPrefix(text, got) {
				t.Fatalf("%d of %d bytes gave %q, %v", size, len(archive), got, err)
			}
			if size >= len(archive)-afterFlush && len(got) < len(text) {
				t.Fatalf("only %d of the %d bytes that were flushed came out", len(got), len(text))
			}
		}
	}
}

// agree holds the reader to package gzip: the same text as far as both go, and an error from both or neither.
func agree(t *testing.T, reader *Reader, archive []byte) {
	t.Helper()
	var want []byte
	twin, wantErr := gzip.NewReader(bytes.NewReader(archive))
	if wantErr == nil {
		want, wantErr = io.ReadAll(twin)
	}
	got, err := reader.readAll(bytes.NewReader(archive))
	common := min(len(got), len(want))
	if len(archive) > 0 && (err == nil) != (wantErr == nil) || !bytes.Equal(got[:common], want[:common]) ||
		err == nil && len(got) != len(want) {
		t.Fatalf("%x gave %d bytes and %v, not %d and %v", archive, len(got), err, len(want), wantErr)
	}
}

func TestDamagedArchives(t *testing.T) {
	reader := new(Reader)
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		whole := pack(gzip.HuffmanOnly+int(seed%12), sample(random, 1<<random.IntN(13)))
		for range 100 {
			archive := bytes.Clone(whole)
			archive[random.IntN(min(len(archive), 1<<random.IntN(12)))] ^= 1 << random.IntN(8)
			agree(t, reader, archive)
		}
	}
}

func FuzzAgreesWithGzip(f *testing.F) {
	for size := range 10 {
		f.Add(pack(size, sample(rand.New(rand.NewPCG(1, 0)), 1<<size)))
	}
	reader := new(Reader)
	f.Fuzz(func(t *testing.T, archive []byte) { agree(t, reader, archive) })
}

func BenchmarkRead(b *testing.B) {
	var text []byte
	for random := rand.New(rand.NewPCG(1, 0)); len(text) < 8<<20; {
		text = fmt.Appendf(text, `{"visitor":"user-%d","page":"/products/%x"}`+"\n", random.IntN(1e5), random.IntN(500))
	}
	archive, reader := pack(gzip.DefaultCompression, text), new(Reader)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		reader.Reset(bytes.NewReader(archive))
		if _, err := io.Copy(io.Discard, reader); err != nil {
			b.Fatal(err)
		}
	}
}
