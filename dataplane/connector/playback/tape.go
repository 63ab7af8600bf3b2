// Package playback holds the two ends of a harmless copy: it puts a source's chunks
// on a track of a recording, plays that track in laps, and discards what is written.
package playback

import (
	"bytes"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
)

// PieceBytes is the size up to which small chunks are joined, as they are for a real reader that is behind.
const PieceBytes = 32 << 10

// Tape makes a track of the chunks of one source. It is not safe for concurrent use.
type Tape struct {
	// Room is how many more bytes it takes.
	Room   int
	Pieces []pipeline.Piece
	// open has the place of the latest piece of each partition.
	open map[int]int
}

// Add copies a chunk that has records to decode, and reports whether there is room for more.
func (t *Tape) Add(chunk *connector.Chunk) bool {
	if chunk.Lines == 0 || chunk.Unreadable != "" || t.Room <= 0 {
		return t.Room > 0
	}
	added := pipeline.Piece{
		Name: chunk.Name, Preamble: chunk.Preamble, Framing: uint8(chunk.Framing), Partition: chunk.Partition,
	}
	at, known := t.open[chunk.Partition]
	if !known || !joins(&t.Pieces[at], &added) || len(t.Pieces[at].Text)+len(chunk.Text) > PieceBytes {
		if at, t.Pieces = len(t.Pieces), append(t.Pieces, added); t.open == nil {
			t.open = map[int]int{}
		}
		t.open[chunk.Partition] = at
	}
	piece := &t.Pieces[at]
	piece.Text, piece.Records = append(piece.Text, chunk.Text...), piece.Records+chunk.Lines
	if piece.Lines = piece.Records; chunk.Framing == connector.ByFormat {
		piece.Lines = max(piece.Records, bytes.Count(piece.Text, []byte{'\n'}))
	}
	t.Room -= len(chunk.Text)
	return t.Room > 0
}

// joins reports whether the text of one piece can follow that of another in a chunk.
func joins(a, b *pipeline.Piece) bool {
	return a.Framing != uint8(connector.ByFormat) && a.Framing == b.Framing && a.Partition == b.Partition && a.Preamble == b.Preamble
}

// TrackOf returns the track of some pieces.
func TrackOf(pieces []pipeline.Piece) pipeline.Track {
	track := pipeline.Track{Pieces: pieces}
	for _, piece := range pieces {
		track.Records, track.Lines = track.Records+int64(piece.Records), track.Lines+int64(piece.Lines)
	}
	return track
}
