package main

import (
	"math"
	"math/rand/v2"
)

// Particle is one guess at the robot's way, with the map that follows from it.
type Particle struct {
	Pose Pose
	Grid Grid
	// Weight is a logarithm, which starts at 0 after each resampling.
	Weight float64
}

// follow moves the particle by a scan, and returns how well that agrees with its map, from 0 to 1.
func (p *Particle) follow(scan *Scan, random *rand.Rand) float64 {
	step, hits := scan.odometry(), scan.hits()
	if p.Grid == nil {
		// The first pose is known, so what is seen from there anchors the map.
		const anchor = 10
		*p = Particle{Pose: start(), Grid: newGrid()}
		for range anchor {
			p.Grid.record(p.Pose, hits)
		}
	}
	doubt := math.Abs(step.X)
	step.X += 0.1 * doubt * random.NormFloat64()
	step.Y += 0.05 * doubt * random.NormFloat64()
	step.Heading += 0.07 * doubt * random.NormFloat64()
	fit := p.match(p.Pose.then(step), hits)
	p.Grid.record(p.Pose, hits)
	return fit
}

// match climbs from a guess to the pose nearby at which the scan fits the map best, in ever smaller steps.
func (p *Particle) match(guess Pose, hits []point) (fit float64) {
	const firstStep, lastStep, radiansPerMetre = 0.04, 0.004, 0.25
	p.Pose, fit = guess, p.Grid.fit(guess, hits)
	for size := firstStep; size > lastStep; {
		from, turn := p.Pose, size*radiansPerMetre
		for _, step := range [...]Pose{{X: size}, {X: -size}, {Y: size}, {Y: -size}, {Heading: turn}, {Heading: -turn}} {
			if better := p.Grid.fit(from.then(step), hits); better > fit {
				p.Pose, fit = from.then(step), better
			}
		}
		if p.Pose == from {
			size /= 2
		}
	}
	return fit
}
