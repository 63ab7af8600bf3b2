package search

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

// belief is a normal distribution.
type belief struct{ mean, variance float64 }

// below returns the chance that the value is under limit.
func (b belief) below(limit float64) float64 {
	return distuv.UnitNormal.CDF((limit - b.mean) / math.Sqrt(b.variance))
}

// shortfall returns by how much the value is expected to be under limit, where being over counts as 0.
func (b belief) shortfall(limit float64) float64 {
	deviation := math.Sqrt(b.variance)
	z := (limit - b.mean) / deviation
	return max(deviation*(z*distuv.UnitNormal.CDF(z)+distuv.UnitNormal.Prob(z)), 0)
}

// larger has the mean and the variance of the larger of two independent values (Clark, 1961).
func larger(a, b belief) belief {
	spread, lead := math.Sqrt(a.variance+b.variance), a.mean-b.mean
	chance, density := distuv.UnitNormal.CDF(lead/spread), spread*distuv.UnitNormal.Prob(lead/spread)
	mean := lead*chance + density
	square := (lead*lead+a.variance)*chance + b.variance*(1-chance) + lead*density
	return belief{b.mean + mean, max(square-mean*mean, leastVariance)}
}

// leastVariance keeps rounding from making anything certain.
const leastVariance = 1e-8

// prior is what is believed of a quantity before any trial: it is a plane with smooth bumps, and is measured with noise.
type prior struct {
	// base is the value where all features are 0. doubt, bumps and noise are standard deviations.
	base, doubt, bumps, noise float64
	effects                   []effect
}

// effect is how a feature bears on a quantity.
type effect struct {
	feature feature
	// slope is the plane's, and doubt its standard deviation. reach is the width of a bump.
	slope, doubt, reach float64
}

func (p *prior) mean(x *features) float64 {
	mean := p.base
	for _, e := range p.effects {
		mean += e.slope * x[e.feature]
	}
	return mean
}

// covariance returns that of the plane, and the correlation of the bumps, which is Matérn's with ν = 5/2.
func (p *prior) covariance(x, y *features) (plane, bumps float64) {
	plane, distance := p.doubt*p.doubt, 0.0
	for _, e := range p.effects {
		apart := (x[e.feature] - y[e.feature]) / e.reach
		plane, distance = plane+e.doubt*e.doubt*x[e.feature]*y[e.feature], distance+apart*apart
	}
	r := math.Sqrt(5 * distance)
	return plane, (1 + r + r*r/3) * math.Exp(-r)
}

// sample is one measurement.
type sample struct {
	at    features
	value float64
}

// process is a Gaussian process: a prior, given samples.
type process struct {
	prior
	samples []sample
	// root is the upper Cholesky factor of the samples' covariance, and weights is its inverse times their residuals.
	root    blas64.Triangular
	weights []float64
	scratch []float64
}

// fit also scales the prior's bumps and noise, each by the factor under which the samples are likeliest.
func fit(p prior, samples []sample) *process {
	n := len(samples)
	fitted := &process{prior: p}
	if n == 0 {
		return fitted
	}
	planes, bumps, residuals := mat.NewSymDense(n, nil), mat.NewSymDense(n, nil), mat.NewVecDense(n, nil)
	for i := range samples {
		residuals.SetVec(i, samples[i].value-p.mean(&samples[i].at))
		for j := i; j < n; j++ {
			plane, bump := p.covariance(&samples[i].at, &samples[j].at)
			planes.SetSym(i, j, plane)
			bumps.SetSym(i, j, bump)
		}
	}
	covariance, likeliest := mat.NewSymDense(n, nil), math.Inf(-1)
	for _, higher := range []float64{-1, 0, 1} {
		for _, noisier := range []float64{-1, 0, 1, 2} {
			height, noise := p.bumps*math.Exp(higher), p.noise*math.Exp(noisier)
			covariance.ScaleSym(height*height, bumps)
			covariance.AddSym(covariance, planes)
			for i := range n {
				covariance.SetSym(i, i, covariance.At(i, i)+noise*noise)
			}
			var factors mat.Cholesky
			var weights mat.VecDense
			if !factors.Factorize(covariance) || factors.SolveVecTo(&weights, residuals) != nil {
				continue
			}
			// The factors have a standard normal prior, so that a few samples cannot make the process sure of itself.
			if likelihood := -mat.Dot(residuals, &weights) - factors.LogDet() - higher*higher - noisier*noisier; likelihood > likeliest {
				var root mat.TriDense
				factors.UTo(&root)
				likeliest, fitted.bumps, fitted.noise = likelihood, height, noise
				fitted.samples, fitted.root, fitted.weights = samples, root.RawTriangular(), weights.RawVector().Data
			}
		}
	}
	fitted.scratch = make([]float64, len(fitted.samples))
	return fitted
}

// expect returns the mean at x. It leaves the covariances of x with the samples in scratch.
func (p *process) expect(x *features) float64 {
	for i := range p.samples {
		p.scratch[i] = p.kernel(x, &p.samples[i].at)
	}
	return p.mean(x) + floats.Dot(p.scratch, p.weights)
}

// predict returns what is believed of the true value at x, which is without the noise.
func (p *process) predict(x *features) belief {
	mean := p.expect(x)
	if len(p.samples) > 0 {
		blas64.Trsv(blas.Trans, p.root, blas64.Vector{N: len(p.scratch), Data: p.scratch, Inc: 1})
	}
	return belief{mean, max(p.kernel(x, x)-floats.Dot(p.scratch, p.scratch), leastVariance)}
}

func (p *process) kernel(x, y *features) float64 {
	plane, bumps := p.covariance(x, y)
	return plane + p.bumps*p.bumps*bumps
}
