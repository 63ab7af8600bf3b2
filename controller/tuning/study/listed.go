package study

import (
	"fmt"
	"slices"

	"github.com/tsalps/tsalps/controller/tuning/trial"
)

// MostCompared bounds the configurations that listed values make, and the trials of a search.
const MostCompared = 200

// Variation is one value of one setting, as what it does to a configuration.
type Variation func(*trial.Configuration)

// Combine returns every configuration that takes one variation of base from each axis.
func Combine(base trial.Configuration, axes [][]Variation) ([]trial.Configuration, error) {
	combined := []trial.Configuration{base}
	for _, axis := range axes {
		if len(combined)*len(axis) > MostCompared {
			return nil, fmt.Errorf("the listed values make more than %d configurations; list fewer, or none for a search", MostCompared)
		}
		var wider []trial.Configuration
		for _, configuration := range combined {
			for _, vary := range axis {
				varied := trial.Configuration{Tasks: slices.Clone(configuration.Tasks), Settings: configuration.Settings}
				vary(&varied)
				wider = append(wider, varied)
			}
		}
		combined = wider
	}
	return combined, nil
}
