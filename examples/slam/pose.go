package main

import "math"

// Pose is a position in metres and a heading in radians.
type Pose struct{ X, Y, Heading float64 }

// then returns where a step leads that is given as seen from p.
func (p Pose) then(step Pose) Pose {
	sin, cos := math.Sincos(p.Heading)
	return Pose{p.X + cos*step.X - sin*step.Y, p.Y + sin*step.X + cos*step.Y, p.Heading + step.Heading}
}

func (p Pose) distance(to Pose) float64 { return math.Hypot(to.X-p.X, to.Y-p.Y) }

// point is a place on the floor.
type point struct{ x, y float64 }

// locator returns a function that places on the floor what is seen from p.
func (p Pose) locator() func(seen point) point {
	sin, cos := math.Sincos(p.Heading)
	return func(seen point) point { return point{p.X + cos*seen.x - sin*seen.y, p.Y + sin*seen.x + cos*seen.y} }
}
