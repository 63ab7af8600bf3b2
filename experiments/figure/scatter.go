package figure

import (
	"image/color"
	"io"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// Scatter sets what was predicted, along X, against what came about. It has lines where the two agree, and at a Limit of Y.
type Scatter struct {
	Title, X, Y string
	Limit       float64
	Clouds      []Curve
}

// WritePNG draws the chart.
func (s Scatter) WritePNG(w io.Writer) error {
	const side, margin = 2 * panelHeight, 1.08
	p, legend, most := plot.New(), newLegend(), s.Limit
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = s.Title, s.X, s.Y
	for _, cloud := range s.Clouds {
		_, marks := cloud.draw(cloud.Points)
		p.Add(marks)
		legend.Add(cloud.Name, marks)
		most = max(most, p.X.Max, p.Y.Max)
	}
	most *= margin
	solid := draw.LineStyle{Color: color.Gray{Y: 96}, Width: 0.5}
	dashed := draw.LineStyle{Color: solid.Color, Width: 1, Dashes: []vg.Length{4, 3}}
	p.Add(&plotter.Line{XYs: plotter.XYs{{}, {X: most, Y: most}}, LineStyle: solid},
		&plotter.Line{XYs: plotter.XYs{{Y: s.Limit}, {X: most, Y: s.Limit}}, LineStyle: dashed})
	p.X.Tick.Marker, p.Y.Tick.Marker = plot.TickerFunc(plainTicks), plot.TickerFunc(plainTicks)
	image := vgimg.NewWith(vgimg.UseWH(side+3*legendWidth, side), vgimg.UseDPI(chartDPI))
	tiles := tilesOf(1, 1)
	tiles.PadRight += 2 * legendWidth
	p.Draw(tiles.At(draw.New(image), 0, 0))
	legend.Draw(draw.New(image))
	_, err := vgimg.PngCanvas{Canvas: image}.WriteTo(w)
	return err
}
