package file

// turnover tells of followed files that come and go. A later attempt could not read again what was in one that has
// gone, and would not even miss one that no checkpoint knows of.
type turnover struct{ listener func() }

// OnTurnover has listener called for each such change. It comes before the first Read, and listener must not block.
func (t *turnover) OnTurnover(listener func()) { t.listener = listener }

func (t *turnover) noteTurnover() {
	if t.listener != nil {
		t.listener()
	}
}
