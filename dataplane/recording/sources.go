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
	"github.com/tsalps/tsalps/dataplane/connector/mqtt"
	"github.com/tsalps/tsalps/dataplane/connector/playback"
	"github.com/tsalps/tsalps/dataplane/driver"
	"github.com/tsalps/tsalps/pipeline"
)

// canOverhear reports whether a second reader takes nothing away from a source.
func canOverhear(read *pipeline.Read) bool {
	if read.IsLocal() && errors.Is(file.Rereadable(read.URL), file.ErrUsedUp) {
		return false
	}
	return read.Capabilities().Rewinds || read.Subscription() != nil
}

// overhear records a source as a bystander.
func overhear(ctx context.Context, read *pipeline.Read, room int) (*take, error) {
	switch place := read.Connector.(type) {
	case *pipeline.Generator:
		input, err := driver.OpenAside(read)
		if err != nil {
			return nil, err
		}
		if read.Replay != nil && read.Replay.Rate > 0 {
			input.(connector.Synthetic).Replay(steadily{time.Now(), read.Replay.Rate}, false)
		}
		return drain(ctx, input, room, nil)
	case *pipeline.Kafka:
		return overhearKafka(ctx, read, place, room)
	case *pipeline.MQTT:
		began := time.Now()
		t, err := drain(ctx, mqtt.Overhear(place), room, nil)
		if err != nil {
			return nil, err
		}
		return t.heardSince(began), nil
	default:
		return overhearFiles(ctx, *read, room)
	}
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

// overhearFiles takes what followed files have by now, and waits only if that is nothing.
func overhearFiles(ctx context.Context, read pipeline.Read, room int) (*take, error) {
	read.Replay = nil
	input, err := driver.OpenAside(&read)
	if err != nil {
		return nil, err
	}
	return drain(ctx, input, room, func(t *take) bool { return read.Follow && len(t.Pieces) > 0 && input.Demand().Backlog == 0 })
}

// overhearKafka joins no group, and so commits nothing. It prefers recent messages, then any that are there, then those to come.
func overhearKafka(ctx context.Context, read *pipeline.Read, topics *pipeline.Kafka, room int) (t *take, err error) {
	const recently, enough = 10 * time.Minute, 1000
	from := func(since time.Time, bounded bool) (*take, error) {
		bystander, place := *read, *topics
		place.Group, place.Latest, place.Since, place.Bounded = "", false, since, bounded
		place.AcceptLossUntil, bystander.Connector = time.Now().Add(time.Hour), &place
		input, err := driver.OpenAside(&bystander)
		if err != nil {
			return nil, err
		}
		return drain(ctx, input, room, nil)
	}
	t, err = from(time.Now().Add(-recently), true)
	if err == nil && playback.TrackOf(t.Pieces).Records < enough {
		t, err = from(topics.Since, true)
	}
	if err == nil && len(t.Pieces) == 0 && !topics.Bounded {
		t, err = from(topics.Since, false)
	}
	if err == nil && !topics.Bounded {
		t.rate, t.whole = rateByTimestamps(t.Pieces), false
	}
	return t, err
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
		return overhearFiles(ctx, standIn, room)
	}
	if read.Format == pipeline.Avro {
		return nil, errors.New("a file cannot stand in for Avro messages; have them recorded from the topic")
	}
	standIn.Format = pipeline.Lines
	t, err := overhearFiles(ctx, standIn, room)
	if err != nil {
		return nil, err
	}
	message := connector.Message{Time: time.Now().UnixNano()}
	switch place := read.Connector.(type) {
	case *pipeline.MQTT:
		message.Address = []byte(place.Filter)
	case *pipeline.Kafka:
		message.Address = []byte(place.Topics[0])
	}
	for i, piece := range t.Pieces {
		var run []byte
		for line := range bytes.Lines(piece.Text) {
			message.Value = bytes.TrimRight(line, "\r\n")
			run = message.Append(run)
		}
		if room -= len(run); room < 0 && i > 0 {
			t.Pieces, t.whole = slices.Delete(t.Pieces, i, len(t.Pieces)), false
			break
		}
		t.Pieces[i].Text, t.Pieces[i].Framing = run, uint8(connector.ByMessage)
	}
	return t, nil
}
