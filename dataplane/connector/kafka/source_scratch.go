package kafka

import "github.com/twmb/franz-go/pkg/kgo"

// likelyInflation is more than most batches grow by. The client allocates for one that grows more.
const likelyInflation = 6

// scratch lends the client memory while it parses one partition's batches, and takes it all back at once.
type scratch struct {
	records []kgo.Record
	text    []byte
}

// GetRecords implements kgo.PoolRecords.
func (s *scratch) GetRecords(n int) []kgo.Record { return lend(&s.records, n) }

// PutRecords implements kgo.PoolRecords.
func (*scratch) PutRecords([]kgo.Record) {}

// GetDecompressBytes implements kgo.PoolDecompressBytes.
func (s *scratch) GetDecompressBytes(compressed []byte, _ kgo.CompressionCodecType) []byte {
	return lend(&s.text, likelyInflation*min(len(compressed), mostPortion))
}

// PutDecompressBytes implements kgo.PoolDecompressBytes.
func (*scratch) PutDecompressBytes([]byte) {}

func (s *scratch) reset() {
	clear(s.records)
	s.records, s.text = s.records[:0], s.text[:0]
}

// lend takes n items from the spare capacity of slab. Earlier loans keep a slab that is outgrown alive.
func lend[T any](slab *[]T, n int) []T {
	if cap(*slab)-len(*slab) < n {
		*slab = make([]T, 0, 2*cap(*slab)+n)
	}
	start := len(*slab)
	*slab = (*slab)[:start+n]
	return (*slab)[start : start+n : start+n]
}

// buffers keeps the memory of a few parcels for the next. A sync.Pool would lose it to the collector, which runs often.
type buffers chan []byte

const spareBuffers = 8

// get returns empty memory with room for size bytes, and not so much more that a short fetch would hold on to a long one's.
func (b buffers) get(size int) []byte {
	if size < leastPortion {
		return make([]byte, 0, size)
	}
	select {
	case spare := <-b:
		if size <= cap(spare) && cap(spare) <= 4*size {
			return spare[:0]
		}
	default:
	}
	return make([]byte, 0, size+size/2)
}

func (b buffers) put(memory []byte) {
	if cap(memory) < leastPortion {
		return
	}
	select {
	case b <- memory:
	default:
	}
}
