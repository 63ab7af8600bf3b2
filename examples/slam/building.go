package main

import "math"

// The floor, in metres.
const floorWidth, floorHeight = 24, 16

type wall struct{ from, to point }

// building returns a hall with two blocks of rooms in its middle, and pillars and cupboards along its walls.
func building() (walls []wall) {
	for _, corners := range [][]point{
		box(0.8, 0.8, 23.2, 15.2),
		{{8, 5.5}, {5.6, 5.5}, {5.6, 10.4}, {10.6, 10.4}, {10.6, 5.5}, {9.2, 5.5}},
		{{15, 10.2}, {13.2, 10.2}, {13.2, 5.8}, {18.2, 5.8}, {18.2, 8.8}, {17, 10.2}, {16.2, 10.2}},
		box(6, 0.8, 7.4, 1.6), box(14.4, 0.8, 15, 2), box(22.2, 7, 23.2, 8.6), box(16.4, 14.2, 18, 15.2),
		box(8, 14, 8.6, 14.6), box(0.8, 8.2, 1.7, 9), box(10.2, 1.5, 10.7, 2), box(7.4, 7.6, 8.4, 8.6),
	} {
		for i := 1; i < len(corners); i++ {
			walls = append(walls, wall{corners[i-1], corners[i]})
		}
	}
	return walls
}

func box(left, bottom, right, top float64) []point {
	return []point{{left, bottom}, {right, bottom}, {right, top}, {left, top}, {left, bottom}}
}

// hit returns how far a ray goes before it meets the wall, or infinity.
func (w wall) hit(origin, direction point) float64 {
	cross := func(a, b point) float64 { return a.x*b.y - a.y*b.x }
	span, offset := point{w.to.x - w.from.x, w.to.y - w.from.y}, point{w.from.x - origin.x, w.from.y - origin.y}
	distance, along := cross(offset, span)/cross(direction, span), cross(offset, direction)/cross(direction, span)
	if distance > 0 && along >= 0 && along <= 1 {
		return distance
	}
	return math.Inf(1)
}
