package connector

// Sink takes encoded rows. Sync and Commit may overlap with Write, so that rows flow while a stretch is published.
// No other calls overlap, and they end with one Close or Abort. A sink that waits out troubles is made with
// the job's context, and every call but Abort returns promptly once that is done.
type Sink interface {
	// Write takes whole rows, and does not keep them. For a broker or a webhook they are a run of Message.
	Write(rows []byte) error
	// Seal ends the stretch of output that the next Commit publishes; later writes
	// start another. It returns the versioned state from which a Resume in any process
	// can publish that stretch and go on after it. It must be quick.
	Seal() (state []byte, err error)
	// Sync makes the sealed stretch durable.
	Sync() error
	// Commit makes the sealed stretch visible to readers.
	Commit() error
	// Close ends an output whose last stretch has been committed.
	Close() error
	// Abort discards what has not been sealed. It leaves a sealed stretch of a resumable sink to the next attempt.
	Abort()
}

// Concluder is a Sink that holds rows back from one stretch to the next.
type Concluder interface {
	// Conclude comes just before the last Seal, which must then leave nothing behind. It may
	// take its time. finished is false if the input was cut short, and a later attempt goes on.
	Conclude(finished bool) error
}

// Refuser is a Sink whose other end may turn single rows away.
type Refuser interface {
	// Refused returns the rows turned away since the last call. Until then they count as unsent in a sealed state.
	Refused() []Refusal
}

// Refusal is a row that belongs in the rejects.
type Refusal struct {
	Row    []byte
	Reason string
	// Name and Line say where its record was read, unless an aggregate made it.
	Name string
	Line int64
	// Partition is that of its message. From that a depot tells its Member, and the index of the member's Write.
	Partition int32
	Member    uint64
	Write     int
}

// Immediate is the part of a Sink that writes at once, and so has nothing to publish.
type Immediate struct{}

// Seal implements Sink.
func (Immediate) Seal() ([]byte, error) { return nil, nil }

// Sync implements Sink.
func (Immediate) Sync() error { return nil }

// Commit implements Sink.
func (Immediate) Commit() error { return nil }
