package spool

import "github.com/tsalps/tsalps/dataplane/connector"

const (
	positionFormat = "spool 1"
	// latestEdition is that of a spool that begins now. The sources of edition 0 spoke only MQTT 3.1.1.
	latestEdition = 1
)

// place is how far a journal has been read.
type place struct {
	// Spool is the identity of the journal.
	Spool string
	// Offset is that of a frame, of whose text Taken lines have been delivered.
	Offset int64
	Taken  int
	// Records counts the lines before that place, those of earlier journals too.
	Records int64
	// Seeking says that the place is known only by Records, and lies somewhere from Offset on.
	Seeking bool
}

// position is the fields of a place, as they have always been stored, and the other pipelines that read the spool.
type position struct {
	Spool   string
	Offset  int64
	Taken   int
	Records int64
	Seeking bool
	Cursors []cursor
	// Edition stays as it was when the spool began, on any worker.
	Edition int
}

// IsOfFirstEdition reports whether a checkpoint is that of a spool of edition 0.
func IsOfFirstEdition(resume connector.Resume) bool {
	var saved position
	return resume.Has(positionFormat) && resume.Decode(positionFormat, &saved) == nil && saved.Edition == 0
}

func positionOf(at place, cursors []cursor, edition int) position {
	return position{at.Spool, at.Offset, at.Taken, at.Records, at.Seeking, cursors, edition}
}

func (p position) place() place { return place{p.Spool, p.Offset, p.Taken, p.Records, p.Seeking} }

// earliest returns the first offset and the first record that any reader still needs.
func (p position) earliest() (offset, records int64) {
	offset, records = p.Offset, p.Records
	for _, c := range p.Cursors {
		if offset, records = min(offset, c.At.Offset), min(records, c.At.Records); c.At.Spool != p.Spool {
			offset = 0
		}
	}
	return offset, records
}
