package main

import "math"

const (
	cellsPerMetre = 10
	gridWidth     = floorWidth * cellsPerMetre
	gridHeight    = floorHeight * cellsPerMetre
	// A beam's end raises a cell by hitGain, and its way lowers one by 1, both within certain.
	hitGain, certain = 12, 100
)

// Grid is an occupancy map: for each cell, row by row, the evidence that it is taken, as an int8.
type Grid []byte

func newGrid() Grid { return make(Grid, gridWidth*gridHeight) }

func inside(column, row int) bool {
	return column >= 0 && column < gridWidth && row >= 0 && row < gridHeight
}

func (g Grid) at(column, row int) int {
	if !inside(column, row) {
		return 0
	}
	return int(int8(g[row*gridWidth+column]))
}

func (g Grid) raise(column, row, by int) {
	if inside(column, row) {
		g[row*gridWidth+column] = byte(min(max(g.at(column, row)+by, -certain), certain))
	}
}

// spread returns the first of the three cells around a coordinate, and the share of each. The shares
// change smoothly, or a match would be drawn to the centres of cells.
func spread(metres float64) (first int, shares [3]float64) {
	cell := math.Floor(metres * cellsPerMetre)
	fraction := metres*cellsPerMetre - cell
	before, after := (1-fraction)*(1-fraction)/2, fraction*fraction/2
	return int(cell) - 1, [3]float64{before, 1 - before - after, after}
}

func wallIn(cell byte) float64 { return float64(max(int8(cell), 0)) }

// fit returns how well the ends of some beams lie on walls, from 0 to 1. Most of the filter's time goes here.
func (g Grid) fit(from Pose, hits []point) float64 {
	locate, sum := from.locator(), 0.0
	for _, hit := range hits {
		end := locate(hit)
		left, across := spread(end.x)
		if bottom, up := spread(end.y); inside(left, bottom) && inside(left+2, bottom+2) {
			for j, share := range up {
				cells := g[(bottom+j)*gridWidth+left:][:3]
				sum += share * (across[0]*wallIn(cells[0]) + across[1]*wallIn(cells[1]) + across[2]*wallIn(cells[2]))
			}
		}
	}
	return sum / certain / float64(max(len(hits), 1))
}

// record enters a scan. A beam leaves its last stretch alone, so that it does not wear down a wall that it grazes.
func (g Grid) record(from Pose, hits []point) {
	const spared = 3
	locate := from.locator()
	for _, hit := range hits {
		end, cells := locate(hit), math.Hypot(hit.x, hit.y)*cellsPerMetre
		x, y := from.X*cellsPerMetre, from.Y*cellsPerMetre
		dx, dy := (end.x*cellsPerMetre-x)/cells, (end.y*cellsPerMetre-y)/cells
		for range int(cells) - spared {
			x, y = x+dx, y+dy
			g.raise(int(x), int(y), -1)
		}
		left, across := spread(end.x)
		bottom, up := spread(end.y)
		for cell := range len(across) * len(up) {
			g.raise(left+cell%3, bottom+cell/3, int(across[cell%3]*up[cell/3]*hitGain+0.5))
		}
	}
}
