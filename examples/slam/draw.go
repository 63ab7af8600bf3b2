package main

import (
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"os"
)

const pixelsPerCell = 4

// drawMap writes the map as a PNG: walls dark, free floor white and the unseen grey. Over it go
// the way by odometry alone in orange, the true way in green, and the filter's in blue.
func drawMap(path string, t *tour) error {
	picture := image.NewRGBA(image.Rect(0, 0, gridWidth*pixelsPerCell, gridHeight*pixelsPerCell))
	// dot fills a square around a point, whose side is in pixels.
	dot := func(p point, side int, shade color.Color) {
		const scale = cellsPerMetre * pixelsPerCell
		corner := image.Pt(int(math.Round(p.x*scale))-side/2, picture.Rect.Dy()-int(math.Round(p.y*scale))-side/2)
		draw.Draw(picture, image.Rect(0, 0, side, side).Add(corner), image.NewUniform(shade), image.Point{}, draw.Src)
	}
	for row := range gridHeight {
		for column := range gridWidth {
			const unseen = 205
			evidence := t.grid.at(column, row)
			shade := min(max(unseen-2*evidence, 0), 255)
			if evidence < 0 {
				shade = min(unseen-10*evidence, 255)
			}
			centre := point{(float64(column) + 0.5) / cellsPerMetre, (float64(row) + 0.5) / cellsPerMetre}
			dot(centre, pixelsPerCell, color.Gray{uint8(shade)})
		}
	}
	for _, way := range []struct {
		poses []Pose
		side  int
		shade color.RGBA
	}{
		{t.odometry, 3, color.RGBA{230, 130, 20, 255}},
		{t.truth, 7, color.RGBA{150, 215, 150, 255}},
		{t.estimates, 3, color.RGBA{20, 80, 200, 255}},
	} {
		for _, pose := range way.poses {
			dot(point{pose.X, pose.Y}, way.side, way.shade)
		}
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(png.Encode(file, picture), file.Close())
}
