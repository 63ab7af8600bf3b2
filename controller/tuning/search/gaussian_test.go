package search

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

func randomFeatures(random *rand.Rand) (x features) {
	for i := range x {
		x[i] = random.Float64()
	}
	return x
}

func TestAProcessAgreesWithTheTextbookFormulas(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{1, 2, 7, mostModelled} {
		samples := make([]sample, n)
		for i := range samples {
			samples[i] = sample{randomFeatures(random), random.NormFloat64()}
		}
		p, x := fit(latencyPrior(), samples), randomFeatures(random)
		covariance, across, residuals := mat.NewDense(n, n, nil), mat.NewVecDense(n, nil), mat.NewVecDense(n, nil)
		for i, s := range samples {
			for j := range samples {
				covariance.Set(i, j, p.kernel(&s.at, &samples[j].at))
			}
			covariance.Set(i, i, covariance.At(i, i)+p.noise*p.noise)
			across.SetVec(i, p.kernel(&x, &s.at))
			residuals.SetVec(i, s.value-p.mean(&s.at))
		}
		var inverse mat.Dense
		if err := inverse.Inverse(covariance); err != nil {
			t.Fatal(err)
		}
		want := belief{p.mean(&x) + mat.Inner(across, &inverse, residuals), p.kernel(&x, &x) - mat.Inner(across, &inverse, across)}
		if got := p.predict(&x); math.Abs(got.mean-want.mean) > 1e-8 || math.Abs(got.variance-want.variance) > 1e-8 {
			t.Errorf("with %d samples it predicts %v, want %v", n, got, want)
		}
	}
}

func TestAProcessTellsNoiseFromSignal(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, noise := range []float64{0.04, 0.9} {
		samples := make([]sample, mostModelled)
		for i := range samples {
			samples[i].at[spilled] = random.Float64()
			samples[i].value = math.Sin(3*samples[i].at[spilled]) + noise*random.NormFloat64()
		}
		p := fit(latencyPrior(), samples)
		got := p.predict(&features{spilled: 0.5})
		if math.Abs(math.Log(p.noise/noise)) > 0.7 || math.Abs(got.mean-math.Sin(1.5)) > 3*math.Sqrt(got.variance) {
			t.Errorf("with noise of %v it finds noise of %v, and %v for %v", noise, p.noise, got, math.Sin(1.5))
		}
	}
}

func TestBeliefsAgreeWithDraws(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	a, b, limit := belief{1, 0.25}, belief{1.3, 1}, 1.2
	const draws = 50_000
	largest, under, short := make([]float64, draws), 0.0, 0.0
	for i := range largest {
		x, y := a.mean+0.5*random.NormFloat64(), b.mean+random.NormFloat64()
		if largest[i] = max(x, y); x < limit {
			under, short = under+1.0/draws, short+(limit-x)/draws
		}
	}
	mean, variance := stat.MeanVariance(largest, nil)
	for name, pair := range map[string][2]float64{
		"the larger's mean": {larger(a, b).mean, mean}, "the larger's variance": {larger(a, b).variance, variance},
		"below": {a.below(limit), under}, "shortfall": {a.shortfall(limit), short},
	} {
		if math.Abs(pair[0]-pair[1]) > 0.015 {
			t.Errorf("%s is %v, and %v by draws", name, pair[0], pair[1])
		}
	}
}
