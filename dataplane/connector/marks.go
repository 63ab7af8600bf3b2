package connector

import "maps"

// Marks say how far each partition has been read, under a name that all readers of one input on one machine agree on.
// A partition of which nothing has been read may be missing.
type Marks map[string]int64

// Union returns the further mark of each partition. It is never nil.
func (m Marks) Union(other Marks) Marks {
	further := Marks{}
	maps.Copy(further, m)
	for partition, mark := range other {
		further[partition] = max(further[partition], mark)
	}
	return further
}

// Meeter is a Source that can stop at exactly the records at which another reader of its input is.
// The two have met when their Marks are equal. Any goroutine may call its methods.
type Meeter interface {
	Marks() Marks
	// ReadUntil has Read return nothing beyond these marks, so empty ones make it pause. nil lifts the limit.
	ReadUntil(limit Marks)
}
