package tsalps

import (
	"cmp"
	"fmt"
	"slices"
)

// Stream is the output of a step, or the union of several. Any number of steps may read it.
type Stream struct {
	pipeline *Pipeline
	steps    []*step
}

// step is one item of a file's steps.
type step struct {
	kind string
	body any
	// name is the user's, and keys are those beside the body.
	name string
	keys Fields
	from []*step
}

// Step adds a step of any kind, with the value that its key has in a file. The other methods are short for it.
func (s Stream) Step(kind string, body any) Stream {
	added := &step{kind: kind, body: body, from: s.steps}
	s.pipeline.steps = append(s.pipeline.steps, added)
	return Stream{s.pipeline, []*step{added}}
}

// Named names the stream's step, for commands, metrics and rejects.
func (s Stream) Named(name string) Stream {
	s.steps[len(s.steps)-1].name = name
	return s
}

// Set gives the stream's step a key beside its kind, as in Set("parallelism", 4).
func (s Stream) Set(key string, value any) Stream {
	last := s.steps[len(s.steps)-1]
	last.keys = append(last.keys, As(key, value))
	return s
}

// Union returns the records of this stream and of another with the same fields.
func (s Stream) Union(other Stream) Stream {
	return Stream{s.pipeline, slices.Concat(s.steps, other.steps)}
}

// names returns that of each step. One that has none is called what the parser would call it.
func (p *Pipeline) names() map[*step]string {
	names, counts := map[*step]string{}, map[string]int{}
	for _, s := range p.steps {
		for names[s] = s.name; names[s] == ""; {
			name := s.kind
			if counts[s.kind]++; counts[s.kind] > 1 {
				name = fmt.Sprintf("%s-%d", s.kind, counts[s.kind])
			}
			if !slices.ContainsFunc(p.steps, func(other *step) bool { return other.name == name }) {
				names[s] = name
			}
		}
	}
	return names
}

func (p *Pipeline) listSteps() (list []Fields) {
	names := p.names()
	spell := func(steps []*step) (spelled []string) {
		for _, s := range steps {
			spelled = append(spelled, cmp.Or(names[s], "a step of another pipeline"))
		}
		return spelled
	}
	for i, s := range p.steps {
		var item Fields
		if s.name != "" {
			item = append(item, As("name", s.name))
		}
		if len(s.from) > 1 || len(s.from) == 1 && (i == 0 || s.from[0] != p.steps[i-1]) {
			item = append(item, As("from", spell(s.from)))
		}
		body := s.body
		if joined, ok := body.(joinBody); ok {
			body = append(Fields{As("with", joined.with(spell))}, joined.keys...)
		}
		list = append(list, slices.Concat(item, Fields{As(s.kind, body)}, s.keys))
	}
	return list
}
