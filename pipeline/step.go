package pipeline

import "time"

// Operation is what a step does. Each kind has a file here and a line in stepKinds,
// and implements those of the interfaces below that it needs.
type Operation interface {
	// Kind returns the key that introduces the operation in a pipeline file.
	Kind() string
}

// keyed is an operation that keeps state by key, and so starts a stage.
type keyed interface {
	// traits returns what its state depends on.
	traits(*Step) []trait
	// splitting says whether several tasks can share the records of one key.
	splitting() splitting
}

// configured is an operation that has settings beyond its traits.
type configured interface{ settings(*Step) []string }

// anchored is an operation that has paths, which anchor makes start at directory.
type anchored interface{ anchor(directory string) }

// exclusive is an operation that may keep its pipeline out of groups. whyAlone is empty if it does not.
type exclusive interface{ whyAlone() string }

// waiting is an operation that holds a record or a window for some event time.
type waiting interface{ longestWait() time.Duration }

// Keyed reports whether the step keeps state by key.
func (s *Step) Keyed() bool {
	_, is := s.Operation.(keyed)
	return is
}

// stepKind is a key that introduces a step. Its parse gives a draft its Output, and returns the operation.
type stepKind struct {
	name  string
	parse func(*parser, *draft) Operation
}

func kindOf[O Operation](parse func(*parser, *draft) O) stepKind {
	var none O
	return stepKind{none.Kind(), func(p *parser, d *draft) Operation { return parse(p, d) }}
}

func stepKinds() []stepKind {
	return []stepKind{
		kindOf((*parser).read),
		kindOf((*parser).filter),
		kindOf((*parser).mapping),
		kindOf((*parser).selection),
		kindOf((*parser).flatmap),
		kindOf((*parser).aggregate),
		kindOf((*parser).join),
		kindOf((*parser).lookup),
		kindOf((*parser).alert),
		kindOf((*parser).states),
		kindOf((*parser).sequence),
		kindOf((*parser).silence),
		{"process", (*parser).anyProcess},
		kindOf((*parser).gather),
		kindOf((*parser).write),
	}
}

// splitting is what becomes of a keyed step when TSA deals the records of one key to several tasks.
type splitting uint8

const (
	splits splitting = iota
	// splitsInVain is for records that a helper could only pass on.
	splitsInVain
	neverSplits
)
