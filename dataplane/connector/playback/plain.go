package playback

import (
	"bytes"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
)

// Plain returns a recording of text whose tracks are each one piece that reads like a file, for an engine that knows
// no chunks. A message becomes a line. Rows of CSV come after their header, and those under another one are left out.
func Plain(recording *pipeline.Recording) *pipeline.Recording {
	plain := *recording
	plain.Tracks = make([]pipeline.Track, len(recording.Tracks))
	for i, track := range recording.Tracks {
		if len(track.Pieces) > 0 {
			plain.Tracks[i] = TrackOf([]pipeline.Piece{asFile(track.Pieces)})
		}
	}
	return &plain
}

func asFile(pieces []pipeline.Piece) (file pipeline.Piece) {
	header := format.CSVHeader(pieces[0].Preamble)
	file.Text = endLine([]byte(header))
	for _, piece := range pieces {
		if format.CSVHeader(piece.Preamble) != header {
			continue
		}
		file.Records, file.Lines = file.Records+piece.Records, file.Lines+piece.Lines
		if connector.Framing(piece.Framing) != connector.ByMessage {
			file.Text = endLine(append(file.Text, piece.Text...))
			continue
		}
		for message := range connector.Messages(piece.Text) {
			file.Text = endLine(append(file.Text, bytes.ReplaceAll(message.Value, []byte("\n"), []byte(" "))...))
		}
	}
	return file
}

func endLine(text []byte) []byte {
	if len(text) == 0 || text[len(text)-1] == '\n' {
		return text
	}
	return append(text, '\n')
}
