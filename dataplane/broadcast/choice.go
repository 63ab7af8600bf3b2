package broadcast

import (
	"math/bits"
	"time"
)

const (
	leastSegment = 16 << 10
	mostSegment  = 256 << 10
	// FrameTime is what a worker spends on a write, whatever its size. Frames that queue share one.
	FrameTime = 15 * time.Microsecond
	// frameBytes is about what the layers below add to a frame.
	frameBytes = 200
)

// Link is how quickly one worker reaches another.
type Link struct {
	// Delay is the time of a small frame, one way.
	Delay time.Duration
	// ByteTime is in nanoseconds. A worker's links share its network card, so it sends on one at a time.
	ByteTime float64
}

// Links holds a link for each Place.Distance.
type Links [levels + 1]Link

// Choice is how one message is to go.
type Choice struct {
	Method Method
	// Segment is the size of its pieces, each of which goes on while the next is under way.
	Segment int
}

// Chooser predicts the time of a message on each route. It is pure, and not safe for concurrent use.
type Chooser struct {
	places []Place
	routes []*Route
	links  Links
	// known holds the predictions so far, for sizes that agree in their first four bits.
	known map[int][]prediction
}

type prediction struct {
	Choice
	// latency runs until all answers are back, and occupancy is how long the busiest worker sends, in nanoseconds.
	latency, occupancy float64
}

// NewChooser returns a chooser for workers at these places, the sender's first.
func NewChooser(places []Place, links Links) *Chooser {
	return &Chooser{places: places, routes: allRoutes(places), links: links, known: map[int][]prediction{}}
}

func allRoutes(places []Place) (routes []*Route) {
	for _, method := range Methods() {
		routes = append(routes, NewRoute(method, places))
	}
	return routes
}

// Choose returns the best way, within a method, for a message that has so many others ahead of it.
func (c *Chooser) Choose(method Method, size, ahead int) Choice {
	const precision = 4
	coarse := max(bits.Len(uint(size))-precision, 0)
	if size = size >> coarse << coarse; c.known[size] == nil {
		c.known[size] = c.predictAll(size)
	}
	// The busiest worker works off the queue while earlier messages travel, so mostly the longer of the two counts.
	cost := func(p *prediction) float64 {
		const overlap = 0.9
		queue := float64(ahead) * p.occupancy
		return p.latency + queue - overlap*min(p.latency, queue)
	}
	var best *prediction
	for i := range c.known[size] {
		if p := &c.known[size][i]; (method == Auto || method == p.Method) && (best == nil || cost(p) < cost(best)) {
			best = p
		}
	}
	return best.Choice
}

func (c *Chooser) predictAll(size int) (all []prediction) {
	for _, method := range Methods() {
		back, _ := c.travel(c.routes[method.Back()], 0, 1)
		for segment := mostSegment; segment >= leastSegment; segment /= 2 {
			segments := max((size+segment-1)/segment, 1)
			out, occupancy := c.travel(c.routes[method], size/segments, segments)
			all = append(all, prediction{Choice{method, segment}, out + back, occupancy})
		}
	}
	return all
}

// travel returns when the last worker has all segments, and how long the busiest one sends.
// The first segment pays for every hop, and the others follow at the pace of the slowest worker on their way.
func (c *Chooser) travel(route *Route, segment, segments int) (last, occupancy float64) {
	first, pace := make([]float64, len(c.places)), make([]float64, len(c.places))
	for _, worker := range route.Below(0) {
		sending, wire := 0.0, 0.0
		for _, child := range route.Children[worker] {
			link := c.links[c.places[worker].Distance(c.places[child])]
			bytesTime := float64(segment+frameBytes) * link.ByteTime
			sending, wire = sending+float64(FrameTime)+bytesTime, wire+bytesTime
			first[child] = first[worker] + sending + float64(link.Delay)
		}
		for _, child := range route.Children[worker] {
			pace[child] = max(pace[worker], sending)
		}
		last, occupancy = max(last, first[worker]+float64(segments-1)*pace[worker]), max(occupancy, float64(segments)*wire)
	}
	return last, occupancy
}
