package tune

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
)

// setting is a key under "settings" in a pipeline file, with its value as it is written there.
type setting struct{ key, value string }

func spellSettings(s pipeline.Settings) (spelled []setting) {
	if s.Checkpoint != 0 {
		spelled = append(spelled, setting{"checkpoint", s.Checkpoint.String()})
	}
	if s.Batch != 0 {
		spelled = append(spelled, setting{"batch", strconv.Itoa(s.Batch)})
	}
	if s.Memory != 0 {
		spelled = append(spelled, setting{"memory", spellBytes(s.Memory)})
	}
	if s.Slots != 0 {
		spelled = append(spelled, setting{"slots", strconv.Itoa(s.Slots)})
	}
	return spelled
}

// spellBytes rounds up to a whole mebibyte.
func spellBytes(bytes int64) string {
	const mebibyte, gibibyte = 1 << 20, 1 << 30
	if bytes%gibibyte == 0 {
		return fmt.Sprint(bytes/gibibyte, "GiB")
	}
	return fmt.Sprint((bytes+mebibyte-1)/mebibyte, "MiB")
}

// spellBounds returns the value of a step's "parallelism".
func spellBounds(bounds pipeline.Bounds) string {
	switch bounds.Max {
	case bounds.Min:
		return strconv.Itoa(bounds.Min)
	case pipeline.MaxParallelism:
		return fmt.Sprintf("{min: %d}", bounds.Min)
	default:
		return fmt.Sprintf("{min: %d, max: %d}", bounds.Min, bounds.Max)
	}
}

func describeConfiguration(spec *pipeline.Spec, configuration trial.Configuration) string {
	var parts []string
	for i, stage := range spec.Stages {
		parts = append(parts, fmt.Sprintf("%s=%d", stage.Name, configuration.Tasks[i]))
	}
	for _, set := range spellSettings(configuration.Settings) {
		parts = append(parts, set.key+" "+set.value)
	}
	return strings.Join(parts, ", ")
}
