package profile

import "github.com/tsalps/tsalps/pipeline"

// Endless returns a copy of spec whose input is a stream, even if it reads files.
func Endless(spec *pipeline.Spec) *pipeline.Spec {
	endless := spec.Clone()
	for _, step := range endless.Steps {
		step.Endless = true
	}
	return endless
}

// quickCopy returns a harmless one that goes through a recording once, at full speed and with one task in each stage.
func quickCopy(spec *pipeline.Spec, recording *pipeline.Recording) (*pipeline.Spec, error) {
	quick, err := spec.TrialCopy(recording, pipeline.Trial{})
	if err != nil {
		return nil, err
	}
	for _, step := range quick.Steps {
		// A step that keeps some cost still gets its records uncombined.
		step.Cost, step.Endless, step.Stage.Parallelism = min(step.Cost, 1), false, pipeline.Bounds{Min: 1, Max: 1}
	}
	return quick, nil
}
