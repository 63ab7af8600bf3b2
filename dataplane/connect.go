package dataplane

import (
	"fmt"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/generate"
	"github.com/tsalps/tsalps/dataplane/connector/replay"
	"github.com/tsalps/tsalps/pipeline"
)

// CheckPaths refuses pipelines that, run together, would overwrite their input or each other's output.
func CheckPaths(specs ...*pipeline.Spec) error {
	var reads []*pipeline.Read
	var outputs []string
	for _, spec := range specs {
		if spec.Rejects != "" {
			outputs = append(outputs, spec.Rejects)
		}
		for _, step := range spec.Steps {
			switch operation := step.Operation.(type) {
			case *pipeline.Read:
				reads = append(reads, operation)
			case *pipeline.Write:
				outputs = append(outputs, operation.URL)
			}
		}
	}
	for _, spec := range specs {
		if err := checkDefaultRejects(spec, reads, outputs); err != nil {
			return err
		}
	}
	return file.Overlap(reads, outputs)
}

// connect opens all sources and then all sinks, or none.
func (j *Job) connect(options Options) (err error) {
	if err := CheckPaths(j.spec); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			j.disconnect()
		}
	}()
	for _, step := range j.spec.Steps {
		if read, ok := step.Operation.(*pipeline.Read); ok {
			input, err := openSource(read, options)
			if err != nil {
				return fmt.Errorf("step %s: %w", step.Name, err)
			}
			stage := j.stageOf[step.Stage]
			stage.source = newSource(stage, read, input)
		}
	}
	for _, step := range j.spec.Steps {
		if write, ok := step.Operation.(*pipeline.Write); ok {
			output, err := openSink(write.URL, write.Format, options)
			if err != nil {
				return fmt.Errorf("step %s: %w", step.Name, err)
			}
			j.sinks[step] = newSink(output)
		}
	}
	j.rejects, err = openRejects(j.spec, options)
	return err
}

func (j *Job) disconnect() {
	for _, stage := range j.stages {
		if stage.source != nil {
			_ = stage.source.input.Close() // Nothing was read, and there is a failure to report already.
		}
	}
	for _, sink := range j.sinks {
		sink.abort()
	}
}

func openSource(read *pipeline.Read, options Options) (source connector.Source, err error) {
	switch {
	case read.Generator != nil:
		source = generate.New(read.Generator)
	case read.URL == pipeline.StandardStream:
		source = file.Stream("standard input", options.Stdin)
	default:
		if source, err = file.Open(read, newRejectsMatcher()); err != nil {
			return nil, err
		}
	}
	if read.Replay == nil {
		return source, nil
	}
	paced, err := replay.Pace(source, read.Replay)
	if err != nil {
		_ = source.Close() // Nothing was read, and there is a failure to report already.
	}
	return paced, err
}

func openSink(url string, format pipeline.Format, options Options) (connector.Sink, error) {
	if url == pipeline.StandardStream {
		return file.Writer("standard output", options.Stdout), nil
	}
	return file.Create(url, format, options.Existing)
}
