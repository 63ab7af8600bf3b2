package broadcast

import (
	"container/heap"
	"time"

	"github.com/tsalps/tsalps/dataplane/broadcast"
)

// simulation plays the engine's routes and choices frame by frame, on the same cards as the sockets have.
type simulation struct {
	Result
	ends     []endpoint
	routes   []*broadcast.Route
	chooser  *broadcast.Chooser
	cards    []card
	now      time.Duration
	events   events
	unsent   int
	underWay int
}

// flight is a message, with what each endpoint still waits for: segments, and answers from below.
type flight struct {
	broadcast.Choice
	awaited, answered []int
}

// event is the arrival of a segment or, if that is 0, of answers.
type event struct {
	at                   time.Duration
	flight               *flight
	to, segment, answers int
}

type events []event

func (e events) Len() int           { return len(e) }
func (e events) Less(i, j int) bool { return e[i].at < e[j].at }
func (e events) Swap(i, j int)      { e[i], e[j] = e[j], e[i] }
func (e *events) Push(next any)     { *e = append(*e, next.(event)) }
func (e *events) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}

func simulate(result Result) Result {
	ends, places := result.endpoints(result.Method)
	link := broadcast.Link{Delay: result.Delay, ByteTime: float64(time.Second) / result.Bandwidth}
	s := &simulation{
		Result: result, ends: ends, cards: make([]card, result.Workers), unsent: result.messages(),
		chooser: broadcast.NewChooser(places, broadcast.Links{link, link, link, link}),
	}
	for _, method := range broadcast.Methods() {
		s.routes = append(s.routes, broadcast.NewRoute(method, places))
	}
	for s.fill(); len(s.events) > 0; s.fill() {
		next := heap.Pop(&s.events).(event)
		s.now = next.at
		s.arrive(next)
	}
	s.Took = s.now / time.Duration(s.messages())
	return s.Result
}

// fill sends as many messages as the window has room for.
func (s *simulation) fill() {
	for s.unsent > 0 && s.underWay < s.window() {
		traffic := broadcast.Traffic{Message: s.Bytes, Answers: s.Workers * s.Tasks * answerBytes}
		f := &flight{Choice: s.chooser.Choose(s.Method.Method, traffic, s.underWay)}
		s.Chose, s.unsent, s.underWay = f.Method, s.unsent-1, s.underWay+1
		for i, end := range s.ends {
			f.awaited = append(f.awaited, (s.Bytes+f.Segment-1)/f.Segment+len(s.routes[f.Method.Back()].Children[i]))
			f.answered = append(f.answered, end.tasks*answerBytes)
		}
		for left := s.Bytes; left > 0; left -= f.Segment {
			s.arrive(event{flight: f, segment: min(left, f.Segment)})
		}
	}
}

func (s *simulation) arrive(e event) {
	f, here := e.flight, e.to
	if e.segment > 0 {
		for _, child := range s.routes[f.Method].Children[here] {
			s.send(here, event{flight: f, to: child, segment: e.segment})
		}
	}
	f.answered[here] += e.answers
	switch f.awaited[here]--; {
	case f.awaited[here] > 0:
	case here == 0:
		s.underWay--
	default:
		s.send(here, event{flight: f, to: s.routes[f.Method.Back()].Parent[here], answers: f.answered[here]})
	}
}

func (s *simulation) send(from int, e event) {
	e.at = s.cards[s.ends[from].worker].arrival(s.now+broadcast.FrameTime, e.segment+e.answers, s.Network)
	heap.Push(&s.events, e)
}
