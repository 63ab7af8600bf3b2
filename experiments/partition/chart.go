package partition

import (
	"fmt"
	"image/color"
	"io"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

const (
	panelWidth, panelHeight = 9 * vg.Centimeter, 7 * vg.Centimeter
	legendWidth, gutter     = 3 * vg.Centimeter, 5 * vg.Millimeter
	chartDPI                = 120
)

// Chart shows every method along one axis, with a row of panels for each value of the other.
type Chart struct {
	// File is a name for it.
	File       string
	results    []Result
	axis       string
	along, row func(Result) string
}

// Charts returns a chart over the task counts and, if there are several streams, one over the streams.
func Charts(results []Result) []Chart {
	stream := func(r Result) string { return r.Stream }
	tasks := func(r Result) string { return strconv.Itoa(r.Layout.Tasks) }
	charts := []Chart{{ByTasksFile, results, "tasks", tasks, stream}}
	if len(distinct(results, stream)) > 1 {
		charts = append(charts, Chart{BySkewFile, results, "", stream, func(r Result) string { return tasks(r) + " tasks" }})
	}
	return charts
}

// panel is one figure in a chart. A floor above 0 makes its scale logarithmic, and lower values are drawn there.
type panel struct {
	label string
	floor float64
	of    func(Result) float64
}

func panels() []panel {
	return []panel{
		{"hottest, % above mean", 0.1, func(r Result) float64 { return 100 * (r.Imbalance - 1) }},
		{"excess copies a window", 1, func(r Result) float64 { return r.Window.Excess }},
		{"% across workers", 0, func(r Result) float64 { return 100 * r.Crossing }},
		{"ns a record", 0, func(r Result) float64 { return r.Nanoseconds }},
	}
}

// WritePNG draws the chart.
func (c Chart) WritePNG(w io.Writer) error {
	titles := distinct(c.results, c.row)
	tiles := draw.Tiles{Rows: len(titles), Cols: len(panels()), PadX: gutter, PadY: gutter}
	tiles.PadLeft, tiles.PadTop, tiles.PadBottom, tiles.PadRight = gutter, gutter, gutter, legendWidth+gutter
	width, height := vg.Length(tiles.Cols)*panelWidth+legendWidth, vg.Length(tiles.Rows)*panelHeight
	image := vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(chartDPI))
	for row, title := range titles {
		for column, panel := range panels() {
			c.plot(title, panel).Draw(tiles.At(draw.New(image), column, row))
		}
	}
	legend := plot.NewLegend()
	legend.Top, legend.XOffs, legend.YOffs = true, -gutter, -2*gutter
	for _, method := range c.methods() {
		line, marks := series(method, nil)
		legend.Add(string(method), line, marks)
	}
	legend.Draw(draw.New(image))
	_, err := vgimg.PngCanvas{Canvas: image}.WriteTo(w)
	return err
}

func (c Chart) methods() []Method {
	return distinct(c.results, func(r Result) Method { return r.Method })
}

func (c Chart) plot(title string, panel panel) *plot.Plot {
	p, places := plot.New(), distinct(c.results, c.along)
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, c.axis, panel.label
	p.NominalX(places...)
	for _, method := range c.methods() {
		var points plotter.XYs
		for _, r := range c.results {
			if r.Method == method && c.row(r) == title {
				points = append(points, plotter.XY{X: float64(slices.Index(places, c.along(r))), Y: max(panel.of(r), panel.floor)})
			}
		}
		p.Add(series(method, points))
	}
	p.Y.Min, p.Y.Max = panel.floor, max(p.Y.Max*1.1, 10*panel.floor, 1)
	if panel.floor > 0 {
		p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, plot.TickerFunc(powersOfTen)
	}
	return p
}

// series styles a method the same in every chart, in colours that the colour-blind can tell apart.
func series(method Method, points plotter.XYs) (*plotter.Line, *plotter.Scatter) {
	i := slices.Index(Methods(), method)
	rgb := [...]uint32{0x777777, 0x56b4e9, 0x009e73, 0xcc79a7, 0x0072b2, 0xd55e00, 0xe69f00}[i]
	ink := color.RGBA{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: math.MaxUint8}
	return &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: ink, Width: vg.Points(1.2)}},
		&plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: ink, Radius: vg.Points(3), Shape: plotutil.Shape(i)}}
}

func powersOfTen(low, high float64) (ticks []plot.Tick) {
	for value := low; value <= high; value *= 10 {
		ticks = append(ticks, plot.Tick{Value: value, Label: fmt.Sprint(value)})
	}
	return ticks
}

// distinct returns the values that results have, in the order in which they first come.
func distinct[T comparable](results []Result, of func(Result) T) (values []T) {
	for _, result := range results {
		if !slices.Contains(values, of(result)) {
			values = append(values, of(result))
		}
	}
	return values
}
