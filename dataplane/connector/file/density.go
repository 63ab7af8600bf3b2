package file

import "io"

// guessedLineBytes stands in for the length of a line until one has been read.
const guessedLineBytes = 100

// density is how many lines were found in how many stored bytes.
type density struct{ lines, bytes int64 }

// linesIn estimates the lines in stored bytes that have not been read.
func (d density) linesIn(bytes int64) float64 {
	if d.lines == 0 || d.bytes == 0 {
		return float64(bytes) / guessedLineBytes
	}
	return float64(bytes) * float64(d.lines) / float64(d.bytes)
}

// countingReader adds the bytes that it reads to count.
type countingReader struct {
	reader io.Reader
	count  *int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.reader.Read(p)
	*c.count += int64(n)
	return n, err
}
