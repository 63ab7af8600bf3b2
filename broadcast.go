package tsalps

import "cmp"

// Broadcast hands every record to each part of an operator.
type Broadcast struct {
	Operator string
	// Route is auto, which is the default, flat, tree, pipeline or bidirectional.
	Route    string
	Parts    int
	Settings Fields
}

// Gather says how a broadcast waits for its answers.
type Gather struct {
	// Sync sends a record only when all parts have answered the last.
	Sync bool
}

// Broadcast adds a broadcast operator.
func (s Stream) Broadcast(b Broadcast) Stream {
	return s.Step("process", given(nil,
		As("operator", b.Operator), As("broadcast", cmp.Or(b.Route, "auto")), As("parts", b.Parts), As("settings", b.Settings)))
}

// Gather follows a Broadcast.
func (s Stream) Gather(g Gather) Stream { return s.Step("gather", Fields{As("sync", g.Sync)}) }
