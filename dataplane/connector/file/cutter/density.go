package cutter

import "io"

// guessedLineBytes stands in for the length of a line until one has been read.
const guessedLineBytes = 100

// Density is how many lines were found in how many stored bytes.
type Density struct{ Lines, Bytes int64 }

// LinesIn estimates the lines in stored bytes that have not been read.
func (d Density) LinesIn(bytes int64) float64 {
	if d.Lines == 0 || d.Bytes == 0 {
		return float64(bytes) / guessedLineBytes
	}
	return float64(bytes) * float64(d.Lines) / float64(d.Bytes)
}

// Counting returns a reader that adds the bytes that it reads to count.
func Counting(reader io.Reader, count *int64) io.Reader { return &countingReader{reader, count} }

type countingReader struct {
	reader io.Reader
	count  *int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.reader.Read(p)
	*c.count += int64(n)
	return n, err
}
