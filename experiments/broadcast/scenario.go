// Package broadcast compares the ways to send one message to many tasks and gather their answers: the
// engine's relays on real sockets whose bandwidth is limited, and its routes in a simulator for large clusters.
package broadcast

import (
	"strconv"
	"time"

	"github.com/tsalps/tsalps/dataplane/broadcast"
)

// answerBytes is what each task answers.
const answerBytes = 64

// Network is what connects the workers.
type Network struct {
	// Bandwidth is what each worker can send to all others together, in bytes a second.
	Bandwidth float64
	Delay     time.Duration
}

// Scenario is one size of message on one cluster.
type Scenario struct {
	Network
	Simulated bool
	// Workers includes the sender. Each has so many Tasks.
	Workers, Tasks int
	Bytes          int
	// Sync sends a message only when the last has been answered.
	Sync bool
}

// Method is one of the engine's, or naive.
type Method struct {
	broadcast.Method
	// Naive sends each task a copy of its own, and has each answer by itself.
	Naive bool
}

// Methods returns the baseline first, and auto last.
func Methods() []Method {
	methods := []Method{{Method: broadcast.Flat, Naive: true}}
	for _, method := range append(broadcast.Methods(), broadcast.Auto) {
		methods = append(methods, Method{Method: method})
	}
	return methods
}

func (m Method) String() string {
	if m.Naive {
		return "naive"
	}
	return m.Method.String()
}

// Result is what a method took for each message: until all answers were in or, with many under way, on average.
type Result struct {
	Scenario
	Method Method
	Took   time.Duration
	// Chose is the route of the last message.
	Chose broadcast.Method
}

// endpoint is what a route leads to: a worker or, for the naive method, a task.
type endpoint struct{ worker, tasks int }

// endpoints returns those of a method with their places. The sender's own tasks need no network in any.
func (s *Scenario) endpoints(method Method) (ends []endpoint, places []broadcast.Place) {
	const rackWorkers = 32
	for worker := range s.Workers {
		if !method.Naive {
			place := broadcast.Place{Rack: strconv.Itoa(worker / rackWorkers), Machine: strconv.Itoa(worker)}
			ends, places = append(ends, endpoint{worker, s.Tasks}), append(places, place)
			continue
		}
		for task := 0; task == 0 || worker > 0 && task < s.Tasks; task++ {
			ends, places = append(ends, endpoint{worker, 1}), append(places, broadcast.Place{})
		}
	}
	return ends, places
}

func (s *Scenario) window() int {
	if s.Sync {
		return 1
	}
	return broadcast.Window(s.Bytes)
}

// card is a worker's network card, which sends one frame at a time.
type card struct{ free time.Duration }

// arrival returns when a frame that is handed over now reaches the other end.
func (c *card) arrival(now time.Duration, bytes int, network Network) time.Duration {
	// Ethernet, IP and TCP put this around each packet.
	const packetBytes, packetOverhead = 1448, 90
	bytes += (bytes + packetBytes - 1) / packetBytes * packetOverhead
	c.free = max(c.free, now) + time.Duration(float64(bytes)/network.Bandwidth*float64(time.Second))
	return c.free + network.Delay
}
