package playback

import (
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
)

func TestPlainTracksReadLikeFiles(t *testing.T) {
	rows := func(header, text string) pipeline.Piece {
		return pipeline.Piece{Preamble: `csv 1 {"Delimiter":44,"Header":"` + header + `"}`, Text: []byte(text), Records: 1}
	}
	message := connector.Message{Value: []byte("{\n}")}
	plain := Plain(&pipeline.Recording{Tracks: []pipeline.Track{
		{Pieces: []pipeline.Piece{rows("a,b", "1,2"), rows("b,a", "4,3\n"), rows("a,b", "5,6\n")}},
		{Pieces: []pipeline.Piece{{Framing: uint8(connector.ByMessage), Text: message.Append(message.Append(nil)), Records: 2}}},
		{},
	}})
	for i, want := range []string{"a,b\n1,2\n5,6\n", "{ }\n{ }\n"} {
		if track := plain.Tracks[i]; string(track.Pieces[0].Text) != want || track.Records != 2 {
			t.Errorf("track %d has %d records: %q", i, track.Records, track.Pieces[0].Text)
		}
	}
}
