package main

import (
	"iter"
	"math"
	"math/rand/v2"
)

const (
	beams      = 180
	laserRange = 10.0
	laserNoise = 0.02
	stepLength = 0.15
	mostTurn   = 0.2
)

// Scan is what the robot sends: how far its wheels say that it has come since the last, and what its laser sees all round.
type Scan struct {
	Number  int     `json:"number"`
	Forward float64 `json:"forward"`
	Side    float64 `json:"side"`
	Turn    float64 `json:"turn"`
	// Ranges is 0 for a beam that met nothing.
	Ranges []float64 `json:"ranges"`
	// Last asks for the map.
	Last bool `json:"last"`
}

func (s *Scan) odometry() Pose { return Pose{s.Forward, s.Side, s.Turn} }

// hits returns where the beams ended, as seen from the robot.
func (s *Scan) hits() (ends []point) {
	for beam, distance := range s.Ranges {
		if sin, cos := math.Sincos(bearing(beam)); distance > 0 {
			ends = append(ends, point{distance * cos, distance * sin})
		}
	}
	return ends
}

func bearing(beam int) float64 { return 2 * math.Pi * float64(beam) / beams }

// start is where the robot is set down. The filter is told that, and nothing else of the truth.
func start() Pose { return Pose{X: 3, Y: 3} }

// drive yields the scans of a robot that goes round the building, each with where it really was.
func drive(scans int, seed uint64) iter.Seq2[Scan, Pose] {
	return func(yield func(Scan, Pose) bool) {
		random, walls := rand.New(rand.NewPCG(seed, 0)), building()
		route := []point{{12, 3.4}, {20.5, 3}, {20.8, 12.6}, {12, 12.8}, {3.2, 12.5}, {3, 3}}
		// One wheel is a little larger than the other, and both are larger than the robot believes.
		veer, stretch := 0.003+0.007*random.Float64(), 1.01+0.03*random.Float64()
		truth, goal := start(), 0
		for number := range scans {
			if truth.distance(Pose{X: route[goal].x, Y: route[goal].y}) < 0.5 {
				goal = (goal + 1) % len(route)
			}
			turn := math.Remainder(math.Atan2(route[goal].y-truth.Y, route[goal].x-truth.X)-truth.Heading, 2*math.Pi)
			step := Pose{X: stepLength, Heading: min(max(turn, -mostTurn), mostTurn)}
			if number == 0 {
				step = Pose{}
			}
			truth = truth.then(step)
			scan := Scan{
				Number: number, Last: number == scans-1, Ranges: look(walls, truth, random),
				Forward: step.X * (stretch + 0.08*random.NormFloat64()), Side: step.X * 0.04 * random.NormFloat64(),
				Turn: step.Heading + step.X*(veer+0.07*random.NormFloat64()),
			}
			if !yield(scan, truth) {
				return
			}
		}
	}
}

func look(walls []wall, from Pose, random *rand.Rand) []float64 {
	ranges := make([]float64, beams)
	for beam := range ranges {
		sin, cos := math.Sincos(from.Heading + bearing(beam))
		nearest := math.Inf(1)
		for _, w := range walls {
			nearest = min(nearest, w.hit(point{from.X, from.Y}, point{cos, sin}))
		}
		if nearest < laserRange {
			ranges[beam] = math.Round(1000*(nearest+laserNoise*random.NormFloat64())) / 1000
		}
	}
	return ranges
}
