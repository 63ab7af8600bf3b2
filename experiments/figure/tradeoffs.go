package figure

import (
	"cmp"
	"image/color"
	"io"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// TradeOffs sets what some choices give against what they cost, in a panel for each criterion.
type TradeOffs struct {
	// Axis names the cost.
	Title, Axis string
	Panels      []Criterion
	Choices     []Choice
}

// Criterion is a figure on a logarithmic scale. A Limit above 0 is drawn as a line.
type Criterion struct {
	Label, LimitName string
	Limit            float64
}

// Choice has a figure for each criterion.
type Choice struct {
	Label   string
	Kind    Series
	Cost    float64
	Figures []Spread
}

// Spread is a value, which is left out if it is 0, in an interval, which is too.
type Spread struct{ Value, Low, High float64 }

// WritePNG draws the chart.
func (t TradeOffs) WritePNG(w io.Writer) error {
	const columns = 2
	tiles := tilesOf((len(t.Panels)+1)/columns, columns)
	width, height := 1.3*columns*panelWidth+legendWidth, 1.2*vg.Length(tiles.Rows)*panelHeight
	image := vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(chartDPI))
	for i := range t.Panels {
		p, err := t.plot(i)
		if err != nil {
			return err
		}
		p.Draw(tiles.At(draw.New(image), i%columns, i/columns))
	}
	legend := newLegend()
	for _, kind := range Distinct(t.Choices, func(c Choice) Series { return c.Kind }) {
		_, marks := kind.draw(nil)
		legend.Add(kind.Name, marks)
	}
	legend.Draw(draw.New(image))
	_, err := vgimg.PngCanvas{Canvas: image}.WriteTo(w)
	return err
}

func (t TradeOffs) plot(panel int) (*plot.Plot, error) {
	p, criterion := plot.New(), t.Panels[panel]
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = t.Title, t.Axis, criterion.Label
	costs := Distinct(t.Choices, func(c Choice) float64 { return c.Cost })
	slices.Sort(costs)
	var names []string
	for _, cost := range costs {
		names = append(names, strconv.FormatFloat(cost, 'f', -1, 64))
	}
	p.NominalX(names...)
	var labels plotter.XYLabels
	for i, choice := range t.Choices {
		if figure := choice.Figures[panel]; figure.Value > 0 {
			at := plotter.XY{X: float64(slices.Index(costs, choice.Cost)) + t.aside(i), Y: figure.Value}
			bar, _ := choice.Kind.draw(plotter.XYs{{X: at.X, Y: cmp.Or(figure.Low, at.Y)}, {X: at.X, Y: cmp.Or(figure.High, at.Y)}})
			_, mark := choice.Kind.draw(plotter.XYs{at})
			p.Add(bar, mark)
			labels.XYs, labels.Labels = append(labels.XYs, at), append(labels.Labels, choice.Label)
		}
	}
	left, right := -0.5, float64(len(costs))-0.5
	if criterion.Limit > 0 {
		ends := plotter.XYs{{X: left, Y: criterion.Limit}, {X: right, Y: criterion.Limit}}
		p.Add(&plotter.Line{XYs: ends, LineStyle: draw.LineStyle{Color: color.Gray{Y: 96}, Width: 1, Dashes: []vg.Length{4, 3}}})
		labels.XYs, labels.Labels = append(labels.XYs, ends[0]), append(labels.Labels, criterion.LimitName)
	}
	named, err := plotter.NewLabels(labels)
	if err != nil {
		return nil, err
	}
	named.Offset = vg.Point{X: 4, Y: 2}
	p.Add(named)
	p.X.Min, p.X.Max = left, right
	if len(labels.XYs) == 0 {
		p.Y.Min, p.Y.Max = 1, 1
	}
	p.Y.Min, p.Y.Max, p.Y.Scale, p.Y.Tick.Marker = p.Y.Min/2.3, p.Y.Max*2.3, plot.LogScale{}, plot.TickerFunc(roundTicks)
	return p, nil
}

// aside spreads the choices that cost the same, so that their intervals can be told apart.
func (t TradeOffs) aside(choice int) float64 {
	var before, all float64
	for i, other := range t.Choices {
		if other.Cost == t.Choices[choice].Cost {
			if all++; i < choice {
				before++
			}
		}
	}
	return 0.8 * ((before+0.5)/all - 0.5)
}

// roundTicks marks the powers of ten and, on a short scale, their doubles and halves.
func roundTicks(low, high float64) (ticks []plot.Tick) {
	for power := int(math.Floor(math.Log10(low))); math.Pow10(power) <= high; power++ {
		for _, factor := range []float64{1, 2, 5} {
			tick := plot.Tick{Value: factor * math.Pow10(power)}
			if factor == 1 || high/low < 300 {
				tick.Label = strconv.FormatFloat(tick.Value, 'f', max(-power, 0), 64)
			}
			if low <= tick.Value && tick.Value <= high {
				ticks = append(ticks, tick)
			}
		}
	}
	return ticks
}
