package view

// Caller says what whoever asks may do here.
type Caller struct {
	MayChange bool `json:"may_change" doc:"False for the read-only token, and for a ticket made from it"`
	Cluster   bool `json:"cluster" doc:"False for a lone run and the demo, which can only rescale, freeze and stop"`
}
