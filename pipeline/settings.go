package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/tsalps/tsalps/pipeline/calendar"
	"github.com/tsalps/tsalps/pipeline/yaml"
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

func (p *parser) settings(n *yaml.Node) Settings {
	p.Keys(n, "setting", "checkpoint", "batch", "memory", "slots")
	settings := Settings{
		Checkpoint: p.Period(n.Get("checkpoint"), 0),
		Batch:      int(p.Integer(n.Get("batch"), 0, 1, MaxBatch)),
		Memory:     p.memory(n.Get("memory")),
		Slots:      int(p.Integer(n.Get("slots"), 0, 1, MaxSlots)),
	}
	if at := n.Get("checkpoint"); at != nil &&
		(settings.Checkpoint < ShortestCheckpoint || settings.Checkpoint > LongestCheckpoint) {
		p.Fail(at, "%s be from 100ms to 1h, not %q", at.Must(), at.Text)
	}
	return settings
}

func (p *parser) memory(n *yaml.Node) int64 {
	if n == nil {
		return 0
	}
	size, err := humanize.ParseBytes(p.Text(n))
	if err != nil || size < MinMemory || size > MaxMemory {
		p.Fail(n, "%s be a size such as 256MiB or 4GiB, from 8MiB to 1TiB, not %q", n.Must(), n.Text)
	}
	return int64(size)
}

// ParseSetting reads one key of a file's "settings" from elsewhere, such as a flag.
func ParseSetting(key, value string) (Settings, error) {
	p, name := &parser{}, &yaml.Node{Shape: yaml.Scalar, Text: key}
	settings := p.settings(&yaml.Node{Shape: yaml.Mapping, Entries: []yaml.Entry{{Key: name, Value: name.Part(key, value)}}})
	if p.Err != nil {
		return settings, errors.New(p.Err.Message)
	}
	return settings, nil
}

// ParsePeriod reads a length of time that is more than zero, spelled as in a pipeline file.
func ParsePeriod(text string) (time.Duration, error) {
	if period, ok := calendar.ParseDuration(text); ok && period > 0 {
		return period, nil
	}
	return 0, fmt.Errorf("%q is no length of time: write one such as 90s, 45m, 2h or 7d, up to %dd",
		text, calendar.MaxDuration/calendar.Day)
}
