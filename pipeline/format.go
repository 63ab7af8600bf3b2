package pipeline

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
)

// Format is how records are spelled as bytes.
type Format string

// The formats.
const (
	Lines   Format = "lines"
	JSON    Format = "json"
	CSV     Format = "csv"
	Avro    Format = "avro"
	GeoJSON Format = "geojson"
)

// Spelling holds the options of a format. Those of other formats are zero.
type Spelling struct {
	// Encoding is that of text that is read and has no byte-order mark. It is nil for UTF-8.
	Encoding encoding.Encoding
	// Delimiter parts the cells of CSV, and Decimal is its decimal mark. In a source, 0 leaves it to each file.
	Delimiter, Decimal byte
	// Headless is set for CSV that has no header.
	Headless bool
	// Columns names the columns of CSV that is read, in place of a header.
	Columns []string
	// Optional names the fields whose columns a header may lack.
	Optional []string
	// Verbatim has CSV written without a guard against formulas, and lines with the line breaks in their values.
	Verbatim bool
	// Pattern is a regular expression whose named groups are the fields of a line.
	Pattern string
	// Codec compresses the blocks of Avro that is written.
	Codec Codec
	// Longitude and Latitude are the positions of GeoJSON's coordinates among the fields.
	Longitude, Latitude int
}

// Codec is a compression of Avro, under the name that a container gives it.
type Codec string

// The codecs.
const (
	NullCodec Codec = "null"
	Deflate   Codec = "deflate"
	Snappy    Codec = "snappy"
	Zstandard Codec = "zstandard"
	Bzip2     Codec = "bzip2"
	XZ        Codec = "xz"
)

// Codecs lists every codec.
func Codecs() []Codec { return []Codec{NullCodec, Deflate, Snappy, Zstandard, Bzip2, XZ} }

// The layouts that have names. The first two are the standard spellings, with an order for dates such as 1/2/24.
// The others are counts: since the Unix epoch, and a spreadsheet's of days.
const (
	DayFirst     = "day-first"
	MonthFirst   = "month-first"
	Seconds      = "seconds"
	Milliseconds = "milliseconds"
	Microseconds = "microseconds"
	Nanoseconds  = "nanoseconds"
	Spreadsheet  = "spreadsheet"
)

// FormatOf returns the format that the extension of a path or glob stands for, or "".
func FormatOf(url string) Format {
	switch extensionOf(url) {
	case ".csv", ".tsv":
		return CSV
	case ".avro":
		return Avro
	case ".geojson":
		return GeoJSON
	}
	return ""
}

// isOtherFormat reports whether readers of such a file would expect a format that is not among ours.
func isOtherFormat(extension string) bool {
	return slices.Contains([]string{".parquet", ".orc", ".xls", ".xlsx", ".ods", ".xml", ".db", ".sqlite"}, extension)
}

// extensionOf looks past the extension of an archive.
func extensionOf(url string) string {
	return path.Ext(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(url), ".gz"), ".zst"))
}
