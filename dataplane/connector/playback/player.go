package playback

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/replay"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

const positionFormat = "playback 1"

// Open returns the source that plays a track. Its schedule is part of its position, so records go on arriving through a failure.
func Open(how *pipeline.Playback, recording *pipeline.Recording, resume connector.Resume) (connector.Source, error) {
	if how.Track >= len(recording.Tracks) {
		return nil, errors.New("the recording is not of this pipeline's sources")
	}
	open := func(resume connector.Resume) (connector.Source, error) {
		p := &player{track: recording.Tracks[how.Track], loops: how.Rate > 0}
		if err := resume.Decode(positionFormat, &p.at); err != nil {
			return nil, fmt.Errorf("cannot resume a playback: %w", err)
		}
		if p.at.Piece < 0 {
			return nil, errors.New("cannot resume a playback: its checkpoint is damaged")
		}
		p.played.Store(p.at.Records)
		return p, nil
	}
	if how.Rate == 0 {
		return open(resume)
	}
	return replay.Open(&pipeline.Replay{Rate: how.Rate}, resume, open)
}

// player numbers the lines and the messages on through its laps, by which Redate knows the lap of each.
type player struct {
	track  pipeline.Track
	loops  bool
	at     position
	played atomic.Int64
}

// position is the next piece, and how much has been played before it in all laps.
type position struct {
	Piece          int
	Records, Lines int64
}

// next returns nil at the end.
func (p *player) next() *pipeline.Piece {
	if p.loops && p.at.Piece == len(p.track.Pieces) {
		p.at.Piece = 0
	}
	if p.at.Piece >= len(p.track.Pieces) {
		return nil
	}
	return &p.track.Pieces[p.at.Piece]
}

func (p *player) Read(ctx context.Context, buffer []byte) (connector.Chunk, error) {
	if err := ctx.Err(); err != nil {
		return connector.Chunk{}, err
	}
	first, line := p.next(), p.at.Lines
	if first == nil {
		return connector.Chunk{}, io.EOF
	}
	chunk := ChunkOf(first, buffer)
	for piece := first; ; chunk.Text, chunk.Lines = append(chunk.Text, piece.Text...), chunk.Lines+piece.Records {
		p.at = position{p.at.Piece + 1, p.at.Records + int64(piece.Records), p.at.Lines + int64(piece.Lines)}
		if piece = p.next(); piece == nil || !joins(first, piece) || len(chunk.Text)+len(piece.Text) > len(buffer) {
			break
		}
	}
	if chunk.Arrival = time.Now(); chunk.Framing == connector.ByMessage {
		connector.Renumber(chunk.Text, line)
	} else {
		chunk.FirstLine += line
	}
	p.played.Store(p.at.Records)
	return chunk, nil
}

// ChunkOf places a piece in buffer, as if it were the start of its input.
func ChunkOf(piece *pipeline.Piece, buffer []byte) connector.Chunk {
	chunk := connector.Chunk{
		Text: connector.Place(buffer, piece.Text), Framing: connector.Framing(piece.Framing), Lines: piece.Records,
		Preamble: piece.Preamble, Name: piece.Name, Partition: piece.Partition,
	}
	if chunk.Framing != connector.ByMessage {
		chunk.FirstLine = 1
	}
	return chunk
}

func (p *player) Position() ([]byte, error) { return connector.EncodeState(positionFormat, p.at) }

func (*player) Release([]byte) {}

func (p *player) Demand() connector.Demand {
	if p.loops {
		return connector.Demand{Backlog: connector.EndlessBacklog}
	}
	return connector.Demand{Backlog: p.track.Records - p.played.Load()}
}

func (*player) Close() error { return nil }

// Redate moves the event times of a batch that was decoded from a player's chunk to the laps of their records.
func Redate(batch *record.Batch, read *pipeline.Read) {
	if read.Time < 0 || batch.Rows == 0 {
		return
	}
	first := batch.Origin.FirstLine - 1
	if batch.Origin.HoldsMessages() {
		var message connector.Message
		message.Cut(batch.Origin.Text)
		first = message.Offset
	}
	times := &batch.Columns[read.Time]
	for row, line := range batch.Lines {
		if !times.IsNull(row) {
			times.Ints[row] = read.Playback.EventTime(first+int64(line), times.Ints[row])
		}
	}
}
