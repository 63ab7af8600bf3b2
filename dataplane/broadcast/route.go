// Package broadcast takes messages from one worker to several, and their answers back.
//
// A Route is a tree over the workers, and a Relay is one worker's place in all of them: it passes
// each segment of a message on as soon as it has that, and merges the answers of those below it.
// The Sender is the relay at the root. It measures the links, and picks a route for each message.
//
// The package opens no connection. It needs links that keep their order and lose nothing, and
// when one breaks, or the workers change, its user starts again with new relays.
package broadcast

import (
	"math"
	"slices"
)

// Method is the shape of a route.
type Method uint8

// The methods. All cross to each worker once.
const (
	// Flat has the sender reach each zone, whose first worker reaches each rack, and so on down to the machines.
	Flat Method = iota
	// Tree has each worker pass a message to at most two others.
	Tree
	// Pipeline is one chain through all workers, and Bidirectional two chains of half the length.
	Pipeline
	Bidirectional
	// Auto is no route, but asks for the one that is predicted to be quickest.
	Auto
)

// Methods returns those that are routes.
func Methods() []Method { return []Method{Flat, Tree, Pipeline, Bidirectional} }

func (m Method) String() string {
	return [...]string{"flat", "tree", "pipeline", "bidirectional", "auto"}[m]
}

// MethodNamed returns the method that String spells so, or else Auto.
func MethodNamed(name string) (method Method) {
	for method < Auto && method.String() != name {
		method++
	}
	return method
}

// Back returns the route by which answers return. They are small, so a chain would only add hops.
func (m Method) Back() Method { return min(m, Tree) }

// Place is where a worker is.
type Place struct{ Zone, Rack, Machine string }

// levels is how many parts a Place has.
const levels = 3

func (p Place) at(level int) string { return [levels]string{p.Zone, p.Rack, p.Machine}[level] }

// Distance counts the levels that lie between two places: 0 on one machine, and 3 across zones.
func (p Place) Distance(other Place) int {
	for level := range levels {
		if p.at(level) != other.at(level) {
			return levels - level
		}
	}
	return 0
}

// Route is a tree over workers, which are numbered as their places are. Worker 0 is the root.
type Route struct {
	Parent   []int
	Children [][]int
}

// NewRoute returns a route that enters each zone, rack and machine once, or twice where two chains share it.
func NewRoute(method Method, places []Place) *Route {
	b := builder{Route{make([]int, len(places)), make([][]int, len(places))}, places, 1}
	everyone := make([]int, len(places))
	for worker := range everyone {
		everyone[worker] = worker
	}
	switch method {
	case Flat:
		b.fanOut = math.MaxInt
	case Tree:
		b.fanOut = 2
	}
	if b.connect(everyone, 0); method == Bidirectional && len(places) > 2 {
		b.halve()
	}
	return &b.Route
}

// Below returns a worker and all that it reaches, the nearest first.
func (r *Route) Below(worker int) []int {
	reached := []int{worker}
	for i := 0; i < len(reached); i++ {
		reached = append(reached, r.Children[reached[i]]...)
	}
	return reached
}

type builder struct {
	Route
	places []Place
	fanOut int
}

// connect makes a tree under the first of some workers, which agree in all levels before this one.
func (b *builder) connect(workers []int, level int) {
	for i, neighbours := range b.split(workers, level) {
		if level < levels {
			b.connect(neighbours, level+1)
		}
		if i > 0 {
			b.attach(b.vacancy(workers[0]), neighbours[0])
		}
	}
}

// split groups workers by a level of their place, in the order in which they come. Past the last level each is alone.
func (b *builder) split(workers []int, level int) (groups [][]int) {
	if level == levels {
		return slices.Collect(slices.Chunk(workers, 1))
	}
	index := map[string]int{}
	for _, worker := range workers {
		name := b.places[worker].at(level)
		if _, seen := index[name]; !seen {
			index[name], groups = len(groups), append(groups, nil)
		}
		groups[index[name]] = append(groups[index[name]], worker)
	}
	return groups
}

// vacancy returns the nearest worker under root that can take another child.
func (b *builder) vacancy(root int) int {
	reached := []int{root}
	for i := 0; ; i++ {
		if len(b.Children[reached[i]]) < b.fanOut {
			return reached[i]
		}
		reached = append(reached, b.Children[reached[i]]...)
	}
}

func (b *builder) attach(parent, child int) {
	b.Parent[child], b.Children[parent] = parent, append(b.Children[parent], child)
}

// halve gives the far half of a chain to the root.
func (b *builder) halve() {
	chain := b.Below(0)
	middle := chain[len(chain)/2+1]
	b.Children[b.Parent[middle]] = nil
	b.attach(0, middle)
}
