package main

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tsalps/tsalps/operator"
)

// sharpness is how much more a particle weighs, as a logarithm, if all of a scan fits its map than if none does.
const sharpness = 150

// Filter is a particle filter. Each part of the operator is one particle, and the gather picks the best and resamples.
//
// A resampling takes two rounds of feedback. First the particles that are to be copied are asked
// for their maps, and then those are sent to the particles that they replace.
type Filter struct {
	// Seed and the numbers of a scan and a part decide all that is random, so no plan changes the result.
	Seed int
}

// Report is a particle's answer.
type Report struct {
	// Particle has its Grid only in the answer to a Request.
	Particle
	Heirs []int
}

// Request is the feedback.
type Request struct {
	// Wanted has, for each particle that is to send its map, those that are to become copies of it.
	Wanted map[int][]int
	// Bequests are the answers to that.
	Bequests []Report
}

// Estimate is where the filter believes the robot to be after a scan or, if it has a Map, the last word.
type Estimate struct {
	Number        int
	X, Y, Heading float64
	Resampled     bool
	Map           Grid
}

type part = operator.Part[Particle, Report]

func (f Filter) random(scan *Scan, stream int) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(f.Seed), uint64(scan.Number)<<16|uint64(stream)))
}

// Process implements operator.Gatherer.
func (f Filter) Process(p *part, scan Scan) error {
	fit := p.State.follow(&scan, f.random(&scan, p.Number()))
	p.State.Weight += sharpness * fit
	p.Answer(Report{Particle: Particle{Pose: p.State.Pose, Weight: p.State.Weight}})
	return nil
}

// Gather implements operator.Gatherer.
func (f Filter) Gather(g *operator.Gathering[Request, Estimate], scan Scan, reports []Report) error {
	if first := &reports[0]; first.Grid != nil {
		if scan.Last {
			g.Emit(Estimate{Number: scan.Number, Map: first.Grid})
		} else {
			g.Feed(Request{Bequests: reports})
		}
		return nil
	}
	best := slices.MaxFunc(reports, func(a, b Report) int { return cmp.Compare(a.Weight, b.Weight) })
	weights := make([]float64, len(reports))
	for i := range reports {
		weights[i] = math.Exp(reports[i].Weight - best.Weight)
	}
	wanted := resample(weights, f.random(&scan, len(reports)))
	g.Emit(Estimate{scan.Number, best.Pose.X, best.Pose.Y, best.Pose.Heading, len(wanted) > 0 && !scan.Last, nil})
	if scan.Last {
		wanted = map[int][]int{slices.Index(weights, 1): nil}
	}
	if len(wanted) > 0 {
		g.Feed(Request{Wanted: wanted})
	}
	return nil
}

// OnFeedback takes a particle through a resampling.
func (Filter) OnFeedback(p *part, request Request) {
	if heirs, wanted := request.Wanted[p.Number()]; wanted {
		p.Answer(Report{p.State, heirs})
	}
	for _, bequest := range request.Bequests {
		if slices.Contains(bequest.Heirs, p.Number()) {
			p.State = bequest.Particle
		}
		p.State.Weight = 0
	}
}

// resample returns the particles that are to replace others, and which. It is empty while half of them still count.
func resample(weights []float64, random *rand.Rand) map[int][]int {
	var sum, squares float64
	for _, weight := range weights {
		sum, squares = sum+weight, squares+weight*weight
	}
	if sum*sum/squares >= float64(len(weights))/2 {
		return nil
	}
	// Evenly spaced marks fall on the weights, which lie end to end. One that is hit stays where it is.
	var doubled, dropped []int
	spacing, reached := sum/float64(len(weights)), 0.0
	mark := spacing * random.Float64()
	for particle, weight := range weights {
		if reached += weight; mark >= reached {
			dropped = append(dropped, particle)
			continue
		}
		for mark += spacing; mark < reached; mark += spacing {
			doubled = append(doubled, particle)
		}
	}
	heirs := map[int][]int{}
	for i := range min(len(doubled), len(dropped)) {
		heirs[doubled[i]] = append(heirs[doubled[i]], dropped[i])
	}
	return heirs
}
