package partitioner

// Distance is how far a task is from a sender.
type Distance uint8

// The distances, nearest first.
const (
	SameWorker Distance = iota
	SameRack
	Far
)

// TSAConfig describes the stage that a sender routes to.
type TSAConfig struct {
	Owners Owners
	Tasks  int
	// Distance has an entry for each task. Nil means that all are equally near.
	Distance []Distance
	// Seed drives the sampling. Give each sender its own.
	Seed uint64
}

// TSA routes the records of one sender.
type TSA struct {
	owners Owners
	sketch *Sketch
	loads  []int
}

// NewTSA returns a router that has seen no records.
func NewTSA(config TSAConfig) *TSA {
	return &TSA{config.Owners, NewSketch(64), make([]int, config.Tasks)}
}

// Route sets tasks[i] to the task that takes the record with hashes[i].
func (t *TSA) Route(hashes []uint64, tasks []uint16) {
	for i, hash := range hashes {
		t.sketch.Add(hash)
		task := t.owners.Of(hash)
		if t.sketch.Share(hash)*float64(len(t.loads)) > 0.2 {
			for other, load := range t.loads {
				if load < t.loads[task] {
					task = other
				}
			}
		}
		t.loads[task]++
		tasks[i] = uint16(task)
	}
}
