package pipeline

import (
	"encoding/binary"
	"math/bits"
	"time"
)

const (
	// Each doubling has 2^latencyPrecision buckets, so a quantile is at most 6% too high.
	latencyPrecision = 4
	latencyBuckets   = 32 << latencyPrecision
)

// Latencies is a histogram from a microsecond to hours. The zero value is empty.
type Latencies struct {
	counts [latencyBuckets]int64
}

// Add counts so many records with one latency.
func (l *Latencies) Add(latency time.Duration, records int64) {
	micros := uint64(max(latency.Microseconds(), 0))
	shift := max(bits.Len64(micros)-latencyPrecision-1, 0)
	l.counts[min(shift<<latencyPrecision+int(micros>>shift), latencyBuckets-1)] += records
}

// Merge adds the counts of other.
func (l *Latencies) Merge(other *Latencies) {
	for bucket, count := range &other.counts {
		l.counts[bucket] += count
	}
}

// Count returns the number of records.
func (l *Latencies) Count() int64 { return l.Within(bucketLimit(latencyBuckets - 1)) }

// Within returns how many records are known to have taken at most limit.
func (l *Latencies) Within(limit time.Duration) int64 {
	var total int64
	for bucket := 0; bucket < latencyBuckets && bucketLimit(bucket) <= limit; bucket++ {
		total += l.counts[bucket]
	}
	return total
}

// Quantile returns a latency that the fraction q of the records stayed within, or 0 if there are none.
func (l *Latencies) Quantile(q float64) time.Duration {
	wanted := q * float64(l.Count())
	var seen int64
	for bucket, count := range &l.counts {
		if seen += count; count > 0 && float64(seen) >= wanted {
			return bucketLimit(bucket)
		}
	}
	return 0
}

// MarshalBinary lists the buckets that are in use, each with its count.
func (l *Latencies) MarshalBinary() (data []byte, err error) {
	for bucket, count := range &l.counts {
		if count != 0 {
			data = binary.LittleEndian.AppendUint64(data, uint64(count*latencyBuckets+int64(bucket)))
		}
	}
	return data, nil
}

// UnmarshalBinary is the inverse of MarshalBinary.
func (l *Latencies) UnmarshalBinary(data []byte) error {
	for *l = (Latencies{}); len(data) >= 8; data = data[8:] {
		entry := binary.LittleEndian.Uint64(data)
		l.counts[entry%latencyBuckets] = int64(entry / latencyBuckets)
	}
	return nil
}

// bucketLimit returns the latency that everything in a bucket is below.
func bucketLimit(bucket int) time.Duration {
	shift := max(bucket>>latencyPrecision-1, 0)
	return time.Duration(bucket-shift<<latencyPrecision+1) << shift * time.Microsecond
}
