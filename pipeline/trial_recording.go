package pipeline

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"
	"time"
)

// MaxRecordingBytes bounds the text of a recording, over all its tracks.
const MaxRecordingBytes = 32 << 20

const recordingFormat = "recording 1\n"

// Recording is a bounded piece of a pipeline's input, as its sources delivered it.
type Recording struct {
	// Tracks has one for each read step, in their order.
	Tracks []Track `json:"tracks"`
	// From is the earliest event time, in nanoseconds since the Unix epoch, and Span how long the event times last.
	From int64         `json:"from,omitempty"`
	Span time.Duration `json:"span,omitempty"`
	// Rate is the records a second at which the input came, or 0 if it was all there.
	Rate float64 `json:"rate,omitempty"`
}

// Track is what one source gave.
type Track struct {
	Records int64 `json:"records"`
	// Lines is the sum of those of the Pieces.
	Lines  int64   `json:"lines"`
	Pieces []Piece `json:"-"`
}

// Piece is a run of whole records, with what a decoder has to know of them.
type Piece struct {
	Name, Preamble string
	Text           []byte
	// Framing is that of the dataplane's chunks.
	Framing   uint8
	Partition int
	// Lines is at least Records, and more if a record may have several.
	Records, Lines int
}

// Records counts those of all tracks.
func (r *Recording) Records() (records int64) {
	for _, track := range r.Tracks {
		records += track.Records
	}
	return records
}

// outline returns the recording without its text.
func (r *Recording) outline() Recording {
	outline := *r
	outline.Tracks = slices.Clone(r.Tracks)
	for i := range outline.Tracks {
		outline.Tracks[i].Pieces = nil
	}
	return outline
}

// Encode returns what DecodeRecording reads.
func (r *Recording) Encode() []byte {
	encoded := bytes.NewBufferString(recordingFormat)
	_ = gob.NewEncoder(encoded).Encode(r) // Numbers and text always encode.
	return encoded.Bytes()
}

// DecodeRecording is the inverse of Encode.
func DecodeRecording(data []byte) (*Recording, error) {
	encoded, known := bytes.CutPrefix(data, []byte(recordingFormat))
	if !known {
		return nil, errors.New("the recording is not of this version's format; use the same version of tsalps everywhere")
	}
	var recording Recording
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&recording); err != nil {
		return nil, fmt.Errorf("the recording is damaged: %w", err)
	}
	if recording.Records() <= 0 || slices.ContainsFunc(recording.Tracks, Track.isMiscounted) {
		return nil, errors.New("the recording is damaged: its counts do not fit its text")
	}
	return &recording, nil
}

func (t Track) isMiscounted() bool {
	for _, piece := range t.Pieces {
		if piece.Records < 1 || piece.Lines < piece.Records || len(piece.Text) == 0 {
			return true
		}
		t.Records, t.Lines = t.Records-int64(piece.Records), t.Lines-int64(piece.Lines)
	}
	return t.Records != 0 || t.Lines != 0
}
