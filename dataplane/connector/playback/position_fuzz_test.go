package playback

import (
	"slices"
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/statetest"
	"github.com/tsalps/tsalps/pipeline"
)

func FuzzPosition(f *testing.F) {
	piece := pipeline.Piece{Text: slices.Repeat([]byte("a\n"), 30), Records: 30, Lines: 30}
	recording := &pipeline.Recording{Tracks: []pipeline.Track{{Pieces: slices.Repeat([]pipeline.Piece{piece}, 5), Records: 150}}}
	var open statetest.Opener = func(resume connector.Resume) (connector.Source, error) {
		return Open(&pipeline.Playback{}, recording, resume)
	}
	statetest.Fuzz[position](f, "playback 1", `{"Piece": 1, "Records": 30, "Lines": 30}`, open.GoOn)
}
