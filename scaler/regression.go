package scaler

import (
	"math"

	"github.com/sajari/regression"
)

const (
	// leastPoints is the fewest that are worth a fit.
	leastPoints = 8
	// leastVariation is how much x must vary, relative to its mean, for a slope to mean anything.
	leastVariation = 0.02
	// leastSignificance is how many standard errors a slope must be from zero.
	leastSignificance = 4
)

type point struct{ x, y float64 }

// fitSlope returns how y rises with x by least squares, or 0 if the points do not show that it does.
//
// It is the only use of the regression library, which answers a constant or
// badly scaled x with nonsense and no error, and takes time quadratic in the
// number of points. So pass few.
func fitSlope(points []point) float64 {
	count := float64(len(points))
	var mean, spread float64
	for _, p := range points {
		mean += p.x / count
	}
	for _, p := range points {
		spread += (p.x - mean) * (p.x - mean) / count
	}
	spread = math.Sqrt(spread)
	if len(points) < leastPoints || !(spread > leastVariation*mean) {
		return 0
	}
	var fit regression.Regression
	for _, p := range points {
		fit.Train(regression.DataPoint(p.y, []float64{(p.x - mean) / spread}))
	}
	if fit.Run() != nil {
		return 0
	}
	coefficients := fit.GetCoeffs()
	intercept, slope := coefficients[0], coefficients[1]
	var squares float64
	for _, p := range points {
		residual := p.y - intercept - slope*(p.x-mean)/spread
		squares += residual * residual
	}
	// The comparison is false for NaN too.
	if standardError := math.Sqrt(squares / (count - 2) / count); slope > leastSignificance*standardError {
		return slope / spread
	}
	return 0
}
