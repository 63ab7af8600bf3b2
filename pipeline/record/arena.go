package record

// Padding is the spare capacity that follows all text, so that a kernel may
// load a whole vector at any offset inside it. Its content means nothing.
const Padding = 64

// Arena hands out the memory of columns and takes it all back at once. What it
// returns is not zeroed. The zero Arena is ready; it serves one goroutine.
type Arena struct {
	ints    slab[int64]
	floats  slab[float64]
	bools   slab[bool]
	spans   slab[Span]
	text    slab[byte]
	indexes slab[uint32]
	buckets slab[uint16]
	words   slab[uint64]
	columns slab[Column]
	// made counts the bytes that MayMake has allowed.
	made int
}

// MaxMadeBytes bounds the text and the lists that all expressions together make of one batch.
// Each may double the text, and rows may share it, so the input alone does not bound it.
const MaxMadeBytes = 1 << 30

// MayMake reports whether n more bytes keep within MaxMadeBytes, and if so counts them.
func (a *Arena) MayMake(n int) bool {
	if a.made+n > MaxMadeBytes {
		return false
	}
	a.made += n
	return true
}

// Ints returns room for n integers or times.
func (a *Arena) Ints(n int) []int64 { return a.ints.take(n) }

// Floats returns room for n floats.
func (a *Arena) Floats(n int) []float64 { return a.floats.take(n) }

// Bools returns room for n booleans or null flags.
func (a *Arena) Bools(n int) []bool { return a.bools.take(n) }

// Spans returns room for n spans.
func (a *Arena) Spans(n int) []Span { return a.spans.take(n) }

// Text returns room for n bytes, followed by Padding bytes of capacity.
func (a *Arena) Text(n int) []byte { return a.text.take(n + Padding)[:n] }

// Indexes returns room for n row numbers or byte offsets.
func (a *Arena) Indexes(n int) []uint32 { return a.indexes.take(n) }

// Buckets returns room for n task or shard numbers.
func (a *Arena) Buckets(n int) []uint16 { return a.buckets.take(n) }

// Words returns room for n hashes or bit masks.
func (a *Arena) Words(n int) []uint64 { return a.words.take(n) }

// Columns returns n absent columns.
func (a *Arena) Columns(n int) []Column {
	columns := a.columns.take(n)
	clear(columns)
	return columns
}

// Mark is a moment in the life of an Arena.
type Mark struct{ ints, floats, bools, spans, text, indexes, buckets, words, columns, made int }

// Mark returns the present moment, for Release.
func (a *Arena) Mark() Mark {
	return Mark{
		a.ints.used, a.floats.used, a.bools.used, a.spans.used,
		a.text.used, a.indexes.used, a.buckets.used, a.words.used, a.columns.used, a.made,
	}
}

// Release takes back everything handed out since m.
func (a *Arena) Release(m Mark) {
	a.ints.used, a.floats.used, a.bools.used, a.spans.used = m.ints, m.floats, m.bools, m.spans
	a.text.used, a.indexes.used, a.buckets.used = m.text, m.indexes, m.buckets
	a.words.used, a.columns.used, a.made = m.words, m.columns, m.made
}

// Reset takes back everything.
func (a *Arena) Reset() { a.Release(Mark{}) }

// slab is a bump allocator that settles on one buffer large enough for a whole batch.
type slab[T any] struct {
	buffer []T
	used   int
}

func (s *slab[T]) take(n int) []T {
	start, end := s.used, s.used+n
	if end > len(s.buffer) || s.buffer == nil {
		// Earlier slices keep the old buffer alive, so nothing is copied. A small one doubles, to settle in few steps.
		const small = 64 << 10
		s.buffer = make([]T, end+max(min(end, small), end/4))
	}
	s.used = end
	return s.buffer[start:end:end]
}
