package record

// Origin is the input that a batch was decoded from, kept so that a record can
// be rejected verbatim by any step.
type Origin struct {
	// Name is the file or other partition.
	Name string
	// FirstLine is the number of the first of Lines in it, counted from 1.
	// It is 0 if each of Lines is a connector.Message, which tells its own place.
	FirstLine int64
	// Preamble is that of the chunk. Only its decoder gets it.
	Preamble string
	// Lines cut each line, without its ending, out of Text.
	Lines []Span
	Text  []byte
	// shared says that Text lasts and never changes, so that a clone needs no copy of it.
	shared bool
}

// Line returns the bytes of a line, counted from 0.
func (o *Origin) Line(line int) []byte { return o.Text[o.Lines[line].Start:o.Lines[line].End] }

// HoldsMessages reports whether the lines are messages in their envelopes.
func (o *Origin) HoldsMessages() bool { return o.FirstLine == 0 }

// excerpt copies the lines that rows refer to, and renumbers them to match. Those in between are left
// empty: a batch that is split among many tasks would otherwise copy all of its input for each.
func (o *Origin) excerpt(lines []uint32, arena *Arena) Origin {
	if len(lines) == 0 {
		return Origin{}
	}
	first, last := lines[0], lines[len(lines)-1]
	wanted := arena.Spans(int(last-first) + 1)
	clear(wanted)
	for i, line := range lines {
		lines[i], wanted[line-first] = line-first, o.Lines[line]
	}
	own := Origin{Name: o.Name, Lines: wanted, Text: o.Text, shared: o.shared}
	if !o.HoldsMessages() {
		own.FirstLine = o.FirstLine + int64(first)
	}
	if !o.shared {
		own.Lines, own.Text = cloneText(wanted, o.Text, arena)
	}
	return own
}
