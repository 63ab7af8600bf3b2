package broadcast

import (
	"math/bits"
	"slices"
	"time"
)

const (
	leastSegment = 16 << 10
	mostSegment  = 256 << 10
	// FrameTime is what a worker spends on a write, whatever its size. Frames that queue share one.
	FrameTime = 15 * time.Microsecond
	// frameBytes is about what the layers below add to a frame.
	frameBytes = 200
	// mostKnown is how many pairs of sizes a Chooser keeps the predictions for.
	mostKnown = 1024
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

// Traffic is the bytes of a message, and those that all workers together are expected to answer.
type Traffic struct{ Message, Answers int }

// Chooser predicts the time of a message on each route. It is pure, and not safe for concurrent use.
type Chooser struct {
	places []Place
	routes []*Route
	links  Links
	// known holds the predictions so far, for coarse sizes.
	known map[Traffic][]prediction
}

type prediction struct {
	Choice
	// latency runs until all answers are back, and occupancy is how long the busiest worker sends, in nanoseconds.
	latency, occupancy float64
}

// NewChooser returns a chooser for workers at these places, the sender's first.
func NewChooser(places []Place, links Links) *Chooser {
	return &Chooser{places: places, routes: allRoutes(places), links: links, known: map[Traffic][]prediction{}}
}

func allRoutes(places []Place) (routes []*Route) {
	for _, method := range Methods() {
		routes = append(routes, NewRoute(method, places))
	}
	return routes
}

// Choose returns the best way, within a method, for a message that has so many others ahead of it.
func (c *Chooser) Choose(method Method, traffic Traffic, ahead int) Choice {
	// The busiest worker works off the queue while earlier messages travel, so mostly the longer of the two counts.
	cost := func(p *prediction) float64 {
		const overlap = 0.9
		queue := float64(ahead) * p.occupancy
		return p.latency + queue - overlap*min(p.latency, queue)
	}
	var best *prediction
	all := c.predictions(Traffic{coarse(traffic.Message), coarse(traffic.Answers)})
	for i := range all {
		if p := &all[i]; (method == Auto || method == p.Method) && (best == nil || cost(p) < cost(best)) {
			best = p
		}
	}
	return best.Choice
}

// coarse keeps the first four bits of a size, so that few predictions serve for all.
func coarse(size int) int {
	const precision = 4
	dropped := max(bits.Len(uint(size))-precision, 0)
	return size >> dropped << dropped
}

// predictions has one for each route and size of segment.
func (c *Chooser) predictions(traffic Traffic) []prediction {
	all, known := c.known[traffic]
	if known {
		return all
	}
	for _, method := range Methods() {
		for segment := mostSegment; segment >= leastSegment; segment /= 2 {
			segments, sending := max((traffic.Message+segment-1)/segment, 1), make([]float64, len(c.places))
			out := c.spread(c.routes[method], traffic.Message/segments, segments, sending)
			back := c.gather(c.routes[method.Back()], traffic.Answers/len(c.places), sending)
			all = append(all, prediction{Choice{method, segment}, out + back, slices.Max(sending)})
		}
	}
	if len(c.known) == mostKnown {
		clear(c.known)
	}
	c.known[traffic] = all
	return all
}

// hop returns how long a frame takes to leave one worker for another, and then to arrive.
func (c *Chooser) hop(from, to, bytes int) (wire, delay float64) {
	link := c.links[c.places[from].Distance(c.places[to])]
	return float64(bytes+frameBytes) * link.ByteTime, float64(link.Delay)
}

// spread returns when the last worker has all segments, and adds to the time that each is sending.
// The first segment pays for every hop, and the others follow at the pace of the slowest worker on their way.
func (c *Chooser) spread(route *Route, segment, segments int, sending []float64) (last float64) {
	first, pace := make([]float64, len(c.places)), make([]float64, len(c.places))
	for _, worker := range route.Below(0) {
		round := 0.0
		for _, child := range route.Children[worker] {
			wire, delay := c.hop(worker, child, segment)
			round, sending[worker] = round+float64(FrameTime)+wire, sending[worker]+float64(segments)*wire
			first[child] = first[worker] + round + delay
		}
		for _, child := range route.Children[worker] {
			pace[child] = max(pace[worker], round)
		}
		last = max(last, first[worker]+float64(segments-1)*pace[worker])
	}
	return last
}

// gather is spread for the way back. Each worker waits for all below it, and then passes their answers up with its own.
func (c *Chooser) gather(route *Route, answer int, sending []float64) float64 {
	ready, below := make([]float64, len(c.places)), make([]int, len(c.places))
	for _, worker := range slices.Backward(route.Below(0)[1:]) {
		parent, carried := route.Parent[worker], below[worker]+answer
		wire, delay := c.hop(worker, parent, carried)
		sending[worker], below[parent] = sending[worker]+wire, below[parent]+carried
		ready[parent] = max(ready[parent], ready[worker]+wire+delay) + float64(FrameTime)
	}
	return ready[0]
}
