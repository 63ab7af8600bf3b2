package pipeline

import (
	"time"

	"github.com/tsalps/tsalps/pipeline/record"
)

// Format is how records are spelled as bytes.
type Format string

// The formats.
const (
	Lines Format = "lines"
	JSON  Format = "json"
)

// StandardStream is the URL of standard input in a Read, and of standard output in a Write.
const StandardStream = "-"

// Read is a source.
type Read struct {
	// URL is a path, a directory, a glob, StandardStream, or the URL of a generator, a socket or a service. It holds no secret.
	URL string
	Service
	Format   Format
	Spelling Spelling
	// Fields matches the step's Output, in which a broker's Metadata follow them.
	Fields []SourceField
	// Time is the position of the event time in the Output, or -1 for arrival time.
	Time     int
	Lateness time.Duration
	Follow   bool
	// Replay is nil for a source that is read as fast as it can be. A generator's rate sets it too.
	Replay *Replay
	// Generator is set when URL starts with generate://.
	Generator *Generator
	// TCP is set when URL starts with tcp://.
	TCP *Endpoint
	// Playback is set in a harmless copy, whose records come from a recording whatever the other fields say.
	Playback *Playback

	// options is a digest of the settings of its place and its format.
	options string
	// access stands for the credentials and the parameters in its URL.
	access string
}

// SourceField is a field, with where and how a source spells it.
type SourceField struct {
	record.Field
	// Path leads through nested objects to the value. It has at least one key.
	Path []string
	// Layout is a Go time layout; empty means the standard spellings.
	Layout string
	// Zone applies to a time that names none. It is never nil for a time.
	Zone *time.Location
}

// Replay paces a source like a live stream, at Rate or along Trace.
// Its fields, and those of Generator, are spelled into stored state keys: see Step.settings before adding one.
type Replay struct {
	// Rate is in records a second.
	Rate float64
	// Trace is the path of a CSV file of loads. Each of its rows lasts Step, and
	// they are scaled so that the largest is Peak records a second. With no Peak
	// they are records a second as they stand.
	Trace string
	Step  time.Duration
	Peak  float64
	// Loop starts the input again when it ends. The source ends with the trace either way.
	Loop bool
}

// Generator makes up records whose keys follow a Zipf law.
type Generator struct {
	// Kind is "reddit" or "text".
	Kind string
	// Count is how many records to make; 0 means no end.
	Count int64
	// Keys is how many subreddits or words there are, and Skew their Zipf exponent; 0 is uniform.
	Keys int
	Skew float64
	// Shift is the number of records after which the heat moves to other keys; 0 means never.
	Shift int64
	Seed  uint64
}

// Write is a sink.
type Write struct {
	// URL is a file, a directory of part files if it ends in a slash, StandardStream, or the URL of a socket
	// or a service. It holds no secret.
	URL string
	Service
	Format   Format
	Spelling Spelling
	// TCP is set when URL starts with tcp://.
	TCP *Endpoint
	// Roll is the least time between two small parts on S3 or HDFS.
	Roll time.Duration
	// Discard is set in a harmless copy, whose rows go nowhere whatever the other fields say.
	Discard Discard

	// options is a digest of the settings of its place and its format.
	options string
}

// IsLocal reports whether URL means this machine's files or standard input.
func (r *Read) IsLocal() bool { return r.Generator == nil && r.TCP == nil && r.Service == Service{} }

// IsLocal reports whether URL means this machine's files or standard output.
func (w *Write) IsLocal() bool { return w.TCP == nil && w.Service == Service{} }

// Kind implements Operation.
func (*Read) Kind() string { return "read" }

// Kind implements Operation.
func (*Write) Kind() string { return "write" }
