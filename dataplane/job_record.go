package dataplane

import (
	"context"
	"errors"
	"fmt"

	"github.com/tsalps/tsalps/dataplane/recording"
	"github.com/tsalps/tsalps/pipeline"
)

// Record returns the input that the job reads in the next few seconds. Files that end are read again from their start.
func (j *Job) Record(ctx context.Context) (*pipeline.Recording, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(j.running, func() { cancel(context.Cause(j.running)) })()
	tapOf := func(read *pipeline.Step) *recording.Tap { return &j.stageOf[read.Stage].source.tap }
	return recording.RecordRunning(ctx, j.spec, tapOf)
}

// fetchRecording returns the one that a harmless copy plays.
func (j *Job) fetchRecording() (*pipeline.Recording, error) {
	if j.store == nil {
		return nil, errors.New("a harmless copy that takes no checkpoints has to be handed its recording")
	}
	encoded, err := j.store.Get(j.running, j.spec.Trial.Blob, nil)
	if err != nil {
		return nil, fmt.Errorf("cannot fetch the recording: %w", err)
	}
	return pipeline.DecodeRecording(encoded)
}
