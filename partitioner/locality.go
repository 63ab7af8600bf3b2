package partitioner

const (
	// maxKept is the most that a sender keeps on its worker beyond an even
	// split. It bounds the copies spent on that, and the harm if senders are not alike after all.
	maxKept = 0.34
	// commonShare is the share from which a key is worth a replica on every worker.
	commonShare = 1.0 / 300
	// usable is the part of those keys' records that may be kept. The rest evens out the other workers' tasks.
	usable = 0.9

	localityKeys = 1024
	// A sender samples all records until it has warmSample of them, and then one in meanGap.
	warmSample, meanGap = 4096, 8
	// estimateEvery is the number of samples between estimates.
	estimateEvery = 256
)

// locality works out how many records a sender can keep on its own worker.
// Senders that see the same mix of keys reach the same figure, so what one
// withholds from a worker's tasks, that worker's own senders make up.
type locality struct {
	sketch *Sketch
	random dice
	// samples counts all that were taken, and estimated those before the last estimate.
	samples, estimated int
	// skip is the number of records before the next sample.
	skip int
}

// observe samples hashes.
func (l *locality) observe(hashes []uint64) {
	for ; l.skip < len(hashes); l.skip++ {
		l.sketch.Add(hashes[l.skip])
		if l.samples++; l.samples > warmSample {
			l.skip += l.random.below(2*meanGap - 1)
		}
	}
	l.skip -= len(hashes)
}

// due reports whether there are enough new samples for another estimate.
func (l *locality) due() bool { return l.samples-l.estimated >= estimateEvery }

func (l *locality) common(hash uint64) bool { return l.sketch.Share(hash) >= commonShare }

// estimate returns the share of all records to keep.
func (l *locality) estimate() float32 {
	const chance = 2 // A key counted this often may be as rare as any.
	total := 0.0
	l.estimated = l.samples
	for _, count := range l.sketch.counters.all {
		if share := l.sketch.share(count); count > chance && share >= commonShare {
			total += share
		}
	}
	return float32(min(total*usable, maxKept))
}
