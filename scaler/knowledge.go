package scaler

// Knowledge returns what self-tuning has stored beside the rest. ALPS does not look inside.
func (m Memory) Knowledge() []byte { return m.kept.Knowledge }

// WithKnowledge returns m with that.
func (m Memory) WithKnowledge(knowledge []byte) Memory {
	m.kept.Knowledge = knowledge
	return m
}
