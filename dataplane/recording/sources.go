package recording

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/playback"
	"github.com/tsalps/tsalps/dataplane/driver"
	"github.com/tsalps/tsalps/pipeline"
)

// canOverhear reports whether a second reader takes nothing away from a source.
func canOverhear(read *pipeline.Read) bool {
	if read.IsLocal() && errors.Is(file.Rereadable(read.URL), file.ErrUsedUp) {
		return false
	}
	_, special := driver.Overhear(read)
	return special || read.Capabilities().Rewinds
}

// overhear records a source as a bystander.
func overhear(ctx context.Context, read *pipeline.Read, room int) (*take, error) {
	way, special := driver.Overhear(read)
	if !special {
		return readAside(ctx, *read, room)
	}
	var t *take
	began := time.Now()
	for _, try := range way.Tries {
		input, err := try.Open()
		if err != nil {
			return nil, err
		}
		if t, err = drain(ctx, input, room, nil); err != nil {
			return nil, err
		}
		if playback.TrackOf(t.Pieces).Records >= try.Enough {
			break
		}
	}
	switch way.Rate {
	case driver.ByArrival:
		t.heardSince(began)
	case driver.ByTimestamps:
		t.rate = rateByTimestamps(t.Pieces)
	case driver.NoRate:
	}
	return t, nil
}

// steadily is the timetable of a constant rate.
type steadily struct {
	start time.Time
	rate  float64
}

func (s steadily) Arrival(record int64) time.Time {
	return s.start.Add(time.Duration(float64(record) / s.rate * float64(time.Second)))
}

func (s steadily) Arrived(moment time.Time) int64 {
	return int64(math.Ceil(moment.Sub(s.start).Seconds() * s.rate))
}

// readAside reads a source once more. It takes what followed files have by now, and waits only if that is nothing.
func readAside(ctx context.Context, read pipeline.Read, room int) (*take, error) {
	replay := read.Replay
	read.Replay = nil
	input, err := driver.OpenAside(&read)
	if err != nil {
		return nil, err
	}
	if synthetic, is := input.(connector.Synthetic); is && replay != nil && replay.Rate > 0 {
		synthetic.Replay(steadily{time.Now(), replay.Rate}, false)
	}
	return drain(ctx, input, room, func(t *take) bool { return read.Follow && len(t.Pieces) > 0 && input.Demand().Backlog == 0 })
}

// rateByTimestamps returns 0 for messages that were produced in one burst, which says nothing of a load.
func rateByTimestamps(pieces []pipeline.Piece) float64 {
	var times []int64
	for _, piece := range pieces {
		for message := range connector.Messages(piece.Text) {
			times = append(times, message.Time)
		}
	}
	if from, to := extentOf(times); to-from >= int64(time.Second) {
		return float64(len(times)) / time.Duration(to-from).Seconds()
	}
	return 0
}

// recordStandIn reads files in the place of a source. For a broker each of their lines is a message.
func recordStandIn(ctx context.Context, read *pipeline.Read, path string, room int) (*take, error) {
	standIn := pipeline.Read{URL: path, Format: read.Format, Spelling: read.Spelling, Fields: read.Fields}
	if read.Broker() == nil {
		return readAside(ctx, standIn, room)
	}
	if read.Format == pipeline.Avro {
		return nil, errors.New("a file cannot stand in for Avro messages; have them recorded from the topic")
	}
	standIn.Format = pipeline.Lines
	t, err := readAside(ctx, standIn, room)
	if err != nil {
		return nil, err
	}
	way, _ := driver.Overhear(read)
	message := connector.Message{Time: time.Now().UnixNano(), Address: []byte(way.Address)}
	for i, piece := range t.Pieces {
		var run []byte
		for line := range bytes.Lines(piece.Text) {
			message.Value = bytes.TrimRight(line, "\r\n")
			run = message.Append(run)
		}
		if room -= len(run); room < 0 && i > 0 {
			t.Pieces = slices.Delete(t.Pieces, i, len(t.Pieces))
			break
		}
		t.Pieces[i].Text, t.Pieces[i].Framing = run, uint8(connector.ByMessage)
	}
	return t, nil
}
