// Package recording keeps a piece of a pipeline's input, for a trial to play. It takes nothing away from any source.
package recording

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/playback"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// recordingTime is how long a source is listened to, unless its share of the recording is full before.
const recordingTime = 10 * time.Second

// ErrNothingRecorded is wrapped by the error for input that gave no record.
var ErrNothingRecorded = errors.New("there is no record to try it on")

// take is what one source gave to a recording.
type take struct {
	playback.Tape
	// rate is the records a second at which they came, or 0 if they were all there.
	rate float64
}

// Record reads a piece of a pipeline's input, and leaves no trace at its sources. inputs names the
// files that stand in for some of them, by step. It refuses a source that cannot be read without harm.
func Record(ctx context.Context, spec *pipeline.Spec, inputs map[string]string) (*pipeline.Recording, error) {
	for _, step := range spec.Sources() {
		if read := step.Operation.(*pipeline.Read); inputs[step.Name] == "" && !canOverhear(read) {
			return nil, fmt.Errorf("the input of step %s is a socket or a pipe, and %w", step.Name, file.ErrUsedUp)
		}
	}
	return recordEach(ctx, spec, func(ctx context.Context, step *pipeline.Step, room int) (*take, error) {
		if path := inputs[step.Name]; path != "" {
			return recordStandIn(ctx, step.Operation.(*pipeline.Read), path, room)
		}
		return overhear(ctx, step.Operation.(*pipeline.Read), room)
	})
}

// recordEach records all sources at once, so that they show the same stretch of time.
func recordEach(
	ctx context.Context, spec *pipeline.Spec, one func(ctx context.Context, step *pipeline.Step, room int) (*take, error),
) (*pipeline.Recording, error) {
	for _, step := range spec.Steps {
		if lookup, looks := step.Operation.(*pipeline.Lookup); looks && !canOverhear(lookup.Table) {
			return nil, fmt.Errorf("the table of step %s is a pipe, which a copy would use up; make it a file", step.Name)
		}
	}
	sources := spec.Sources()
	takes := make([]*take, len(sources))
	all, ctx := errgroup.WithContext(ctx)
	for i, step := range sources {
		all.Go(func() (err error) {
			if takes[i], err = one(ctx, step, pipeline.MaxRecordingBytes/len(sources)); err != nil {
				return fmt.Errorf("step %s: %w", step.Name, err)
			}
			return nil
		})
	}
	if err := all.Wait(); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(takes, func(t *take) bool { return len(t.Pieces) > 0 }) {
		return nil, fmt.Errorf("step %s gave nothing, so %w", sources[0].Name, ErrNothingRecorded)
	}
	return edit(sources, takes)
}

// drain records a source until it ends, the tape is full, the time is up, or enough says so after a chunk without text.
func drain(ctx context.Context, input connector.Source, room int, enough func(*take) bool) (*take, error) {
	defer input.Close() //nolint:errcheck // It was only read.
	listening, stop := context.WithTimeout(ctx, recordingTime)
	defer stop()
	t, buffer := &take{Tape: playback.Tape{Room: room}}, make([]byte, playback.PieceBytes, playback.PieceBytes+record.Padding)
	for {
		chunk, err := input.Read(listening, buffer)
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err != nil && listening.Err() != nil && len(t.Pieces) == 0:
			return t, connector.TroubleOf(input).Cause
		case err != nil && listening.Err() != nil, errors.Is(err, io.EOF):
			return t, nil
		case err != nil:
			return nil, err
		case !t.Add(&chunk), len(chunk.Text) == 0 && enough != nil && enough(t):
			return t, nil
		}
	}
}

// heardSince gives its rate to a take of records that were heard as they came.
func (t *take) heardSince(began time.Time) *take {
	t.rate = float64(playback.TrackOf(t.Pieces).Records) / time.Since(began).Seconds()
	return t
}
