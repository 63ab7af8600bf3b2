package study

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Confidence is the chance that the interval of an Estimate holds the true figure.
const Confidence = 0.95

// ownSpread is how many trials it takes for an interval to rest on them alone.
const ownSpread = 3

// Estimate is a figure from some trials. Low and High are 0 if nothing is known of how it varies.
type Estimate struct {
	Mean float64 `json:"mean"`
	Low  float64 `json:"low,omitempty"`
	High float64 `json:"high,omitempty"`
}

// scatter is the sum of the squared deviations of some logarithms from their means, and its degrees of freedom.
type scatter struct{ squares, freedom float64 }

// estimateEach returns the geometric mean of each sample, and Student's interval for it: times and rates vary
// by factors, and are never negative. A sample that is too small to show its own spread borrows that of all.
// grain is the least spread, for a figure that is rounded as it is measured and so may agree with itself by chance.
func estimateEach(samples [][]float64, grain float64) []Estimate {
	estimates, scatters, pooled := make([]Estimate, len(samples)), make([]scatter, len(samples)), scatter{}
	for i, sample := range samples {
		if len(sample) == 0 || slices.Min(sample) <= 0 {
			continue
		}
		estimates[i].Mean, scatters[i].freedom = stat.GeometricMean(sample, nil), float64(len(sample)-1)
		for _, value := range sample {
			scatters[i].squares += math.Pow(math.Log(value/estimates[i].Mean), 2)
		}
		pooled = scatter{pooled.squares + scatters[i].squares, pooled.freedom + scatters[i].freedom}
	}
	for i, sample := range samples {
		e, spread := &estimates[i], scatters[i]
		if len(sample) < ownSpread {
			spread = pooled
		}
		if e.Mean == 0 && len(sample) > 0 {
			e.Mean = stat.Mean(sample, nil)
		} else if spread.freedom > 0 {
			standardError := max(math.Sqrt(spread.squares/spread.freedom), grain) / math.Sqrt(float64(max(len(sample), 1)))
			factor := math.Exp(distuv.StudentsT{Sigma: 1, Nu: spread.freedom}.Quantile((1+Confidence)/2) * standardError)
			e.Low, e.High = e.Mean/factor, e.Mean*factor
		}
	}
	return estimates
}
