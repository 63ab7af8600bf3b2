package pipeline

import (
	"cmp"
	"errors"
	"time"

	"github.com/dustin/go-humanize"
)

// The bounds of the settings.
const (
	ShortestCheckpoint = 100 * time.Millisecond
	LongestCheckpoint  = time.Hour
	MaxBatch           = 4096
	MinMemory          = 8 << 20
	MaxMemory          = 1 << 40
	MaxSlots           = 1024
)

// Settings is how a pipeline runs, beside the sizes of its stages. A zero field is not set.
type Settings struct {
	// Checkpoint is the longest time from one checkpoint to the next.
	Checkpoint time.Duration `json:"checkpoint,omitempty"`
	// Batch is the most records in a message from one task to another.
	Batch int `json:"batch,omitempty"`
	// Memory is the most bytes of state that each worker keeps off its disk.
	Memory int64 `json:"memory,omitempty"`
	// Slots is the most tasks that share a worker.
	Slots int `json:"slots,omitempty"`
}

// Or returns s, with the fields that it does not set taken from other.
func (s Settings) Or(other Settings) Settings {
	return Settings{
		Checkpoint: cmp.Or(s.Checkpoint, other.Checkpoint), Batch: cmp.Or(s.Batch, other.Batch),
		Memory: cmp.Or(s.Memory, other.Memory), Slots: cmp.Or(s.Slots, other.Slots),
	}
}

func (p *parser) settings(n *node) Settings {
	p.keys(n, vocabulary{kind: "setting", known: []string{"checkpoint", "batch", "memory", "slots"}})
	settings := Settings{
		Checkpoint: p.period(n.get("checkpoint"), 0),
		Batch:      int(p.integer(n.get("batch"), 0, 1, MaxBatch)),
		Memory:     p.memory(n.get("memory")),
		Slots:      int(p.integer(n.get("slots"), 0, 1, MaxSlots)),
	}
	if at := n.get("checkpoint"); at != nil &&
		(settings.Checkpoint < ShortestCheckpoint || settings.Checkpoint > LongestCheckpoint) {
		p.fail(at, "%s be from 100ms to 1h, not %q", at.must(), at.text)
	}
	return settings
}

func (p *parser) memory(n *node) int64 {
	if n == nil {
		return 0
	}
	size, err := humanize.ParseBytes(p.text(n))
	if err != nil || size < MinMemory || size > MaxMemory {
		p.fail(n, "%s be a size such as 256MiB or 4GiB, from 8MiB to 1TiB, not %q", n.must(), n.text)
	}
	return int64(size)
}

// ParseSetting reads one key of a file's "settings" from elsewhere, such as a flag.
func ParseSetting(key, value string) (Settings, error) {
	p, name := &parser{}, &node{shape: scalar, text: key}
	settings := p.settings(&node{shape: mapping, entries: []entry{{name, name.part(key, value)}}})
	if p.err != nil {
		return settings, errors.New(p.err.Message)
	}
	return settings, nil
}
