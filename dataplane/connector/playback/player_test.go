package playback_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/brokertest"
	"github.com/tsalps/tsalps/dataplane/connector/playback"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// numberedLines returns a recording of chunks of any size, whose lines count from 0.
func numberedLines(random *rand.Rand) *pipeline.Recording {
	tape, lines := playback.Tape{Room: 1 + random.IntN(100_000)}, 0
	for more := true; more; {
		chunk := connector.Chunk{Lines: 1 + random.IntN(2000), Preamble: fmt.Sprint(random.IntN(2))}
		for range chunk.Lines {
			chunk.Text, lines = fmt.Appendln(chunk.Text, lines), lines+1
		}
		more = tape.Add(&chunk)
	}
	return &pipeline.Recording{Tracks: []pipeline.Track{playback.TrackOf(tape.Pieces)}}
}

func TestLinesComeInOrderThroughLapsAndRestarts(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		recording := numberedLines(random)
		lines := recording.Records()
		var resume connector.Resume
		for next := int64(0); next < 3*lines; {
			source, err := playback.Open(&pipeline.Playback{Rate: 1e9}, recording, resume)
			brokertest.Check(t, err)
			for range 1 + random.IntN(5) {
				size := 1 + random.IntN(64<<10)
				chunk, err := source.Read(t.Context(), make([]byte, size, size+record.Padding))
				if err != nil || chunk.Lines > 0 && chunk.FirstLine != next+1 {
					t.Fatalf("seed %d: the chunk after %d lines starts at %d (%v)", seed, next, chunk.FirstLine, err)
				}
				for line := range bytes.Lines(chunk.Text) {
					if string(line) != fmt.Sprintln(next%lines) {
						t.Fatalf("seed %d: line %d of laps of %d is %q", seed, next, lines, line)
					}
					next++
				}
			}
			resume.State, err = source.Position()
			brokertest.Check(t, err)
		}
	}
}
