package recording

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector/playback"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/dataplane/messages"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// reel is a take that has been decoded once.
type reel struct {
	*take
	// times has the event times of each piece.
	times [][]int64
	// decoded counts the records that can be read, and fault is why the first of the others cannot.
	decoded int
	fault   string
}

// edit makes a recording of the takes of some sources. All are cut off at the event time where the first ran out of room.
func edit(sources []*pipeline.Step, takes []*take) (*pipeline.Recording, error) {
	reels, end := make([]reel, len(takes)), int64(math.MaxInt64)
	for i, t := range takes {
		if reels[i] = view(sources[i].Operation.(*pipeline.Read), t); reels[i].decoded == 0 && reels[i].fault != "" {
			return nil, fmt.Errorf("step %s rejects all of its input (%s), so %w", sources[i].Name, reels[i].fault, ErrNothingRecorded)
		}
		if times := slices.Concat(reels[i].times...); t.Room <= 0 && len(times) > 0 {
			_, last := extentOf(times)
			end = min(end, last)
		}
	}
	recording, all := &pipeline.Recording{}, []int64{}
	for i, r := range reels {
		kept := len(r.Pieces)
		for kept > 1 && len(r.times[kept-1]) > 0 && slices.Min(r.times[kept-1]) > end {
			kept--
		}
		recording.Tracks, recording.Rate = append(recording.Tracks, playback.TrackOf(r.Pieces[:kept])), recording.Rate+r.rate
		// The times of a table beside a stream may reach far back, and are no part of a lap.
		if sources[i].Endless || !slices.ContainsFunc(sources, func(s *pipeline.Step) bool { return s.Endless }) {
			all = append(all, slices.Concat(r.times[:kept]...)...)
		}
	}
	from, to := extentOf(all)
	// The next lap starts one gap between records after this one.
	recording.From, recording.Span = from, time.Duration(to-from+(to-from)/int64(max(len(all)-1, 1)))
	return recording, nil
}

func view(read *pipeline.Read, t *take) reel {
	r, decoder, arena := reel{take: t, times: make([][]int64, len(t.Pieces))}, format.NewDecoder(read), new(record.Arena)
	for i := range t.Pieces {
		arena.Reset()
		chunk := playback.ChunkOf(&t.Pieces[i], nil)
		origin := record.Origin{Name: chunk.Name, FirstLine: chunk.FirstLine, Preamble: chunk.Preamble, Text: chunk.Text}
		batch, failures := messages.DecodeChunk(read, decoder, origin, chunk.Lines, arena)
		if r.decoded += batch.Rows; r.fault == "" && len(failures) > 0 {
			r.fault = failures[0].Reason
		}
		if read.Time >= 0 && batch.Rows > 0 {
			times := &batch.Columns[read.Time]
			for row := range batch.Rows {
				if !times.IsNull(row) {
					r.times[i] = append(r.times[i], times.Ints[row])
				}
			}
		}
	}
	return r
}

// extentOf sorts some times and returns the first and the last, but for those of a wrong clock, which lie far from the rest.
func extentOf(times []int64) (from, to int64) {
	if len(times) == 0 {
		return 0, 0
	}
	slices.Sort(times)
	low, high := times[len(times)/20], times[len(times)-1-len(times)/20]
	reach := max(float64(high)-float64(low), float64(time.Minute))
	first := slices.IndexFunc(times, func(t int64) bool { return float64(t) >= float64(low)-reach })
	last := len(times) - 1
	for float64(times[last]) > float64(high)+reach {
		last--
	}
	return times[first], times[last]
}
