package localtrial

import (
	"context"

	"github.com/tsalps/tsalps/dataplane/connector/playback"
	"github.com/tsalps/tsalps/dataplane/recording"
	"github.com/tsalps/tsalps/pipeline"
)

// RecordForFlink is a trials.Recorder.
func RecordForFlink(ctx context.Context, spec *pipeline.Spec) (*pipeline.Recording, error) {
	recording, err := recording.Record(ctx, spec, nil)
	if err != nil {
		return nil, err
	}
	return playback.Plain(recording), nil
}
