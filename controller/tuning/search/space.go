package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	// mostMemory is the largest limit on a worker's state that is tried, short of none.
	mostMemory = 64 << 30
	// usualCheckpoint is the interval of an engine that is given none.
	usualCheckpoint = time.Second
)

// Limits is what the place where trials run allows.
type Limits struct {
	// Tasks is the most in one trial, of which those that share a slot count as one. There is no such limit if it is 0.
	Tasks int
	// Slots is how many a worker has. It is 0 where all tasks run in one process.
	Slots int
	// Checkpoint is the longest interval to try. The default is twice the recovery goal, and on Flink a quarter of it.
	Checkpoint time.Duration
}

// Space is the configurations that may be tried.
type Space struct {
	Limits
	// Stages and Keyed match Spec.Stages.
	Stages []pipeline.Bounds
	Keyed  []bool
	// Shared says that the stages share slots, each with memory of its own, as on Flink.
	Shared bool
	// Fixed holds the settings that are not searched.
	Fixed pipeline.Settings
	// These are the values to try for each setting, of which 0 is the engine's default. Packings are for Settings.Slots.
	// A setting with none is as in Fixed.
	Checkpoints []time.Duration
	Batches     []int
	Memories    []int64
	Packings    []int

	// spell is how long the real pipeline has to be watched, to see its results at their latest.
	spell time.Duration
}

// NewSpace returns all that the file leaves open, within the limits.
func NewSpace(spec *pipeline.Spec, limits Limits) Space {
	space := Space{Limits: limits, Shared: spec.Flink != nil, Fixed: spec.Settings}
	for _, stage := range spec.Stages {
		space.Stages, space.Keyed = append(space.Stages, spec.Sizes(stage)), append(space.Keyed, stage.Partitioning != pipeline.None)
	}
	for _, step := range spec.Steps {
		if aggregate, is := step.Operation.(*pipeline.Aggregate); is {
			space.spell = min(max(space.spell, aggregate.Window.Slide, aggregate.Emit), longestSpell)
		}
	}
	if space.Shared {
		if space.Fixed.Checkpoint == 0 {
			space.Checkpoints = ladder(time.Second, max(cmp.Or(limits.Checkpoint, spec.Goals.Recovery/4), time.Second), 2)
		}
		return space
	}
	if space.Fixed.Checkpoint == 0 {
		longest := min(cmp.Or(limits.Checkpoint, 2*spec.Goals.Recovery), pipeline.LongestCheckpoint)
		space.Checkpoints = ladder(usualCheckpoint/2, max(longest, usualCheckpoint/2), 2)
	}
	if space.Fixed.Batch == 0 {
		space.Batches = append(ladder(16, pipeline.MaxBatch-1, 4), 0)
	}
	if space.Fixed.Memory == 0 && slices.Contains(space.Keyed, true) {
		space.Memories = append(ladder[int64](pipeline.MinMemory, mostMemory, 2), 0)
	}
	if space.Fixed.Slots == 0 && limits.Slots > 1 {
		space.Packings = append(ladder(1, limits.Slots-1, 2), 0)
	}
	return space
}

func ladder[T ~int | ~int64](least, most, factor T) (rungs []T) {
	for rung := least; rung <= most; rung *= factor {
		rungs = append(rungs, rung)
	}
	return rungs
}

// largest returns the most tasks that each stage may have.
func (s *Space) largest() []int {
	tasks := make([]int, len(s.Stages))
	for i, bounds := range s.Stages {
		tasks[i] = bounds.Max
	}
	return tasks
}

// slots returns how many the sizes take.
func (s *Space) slots(tasks []int) int {
	if s.Shared {
		return slices.Max(tasks)
	}
	return sum(tasks)
}

// workers returns among how many the memory of a configuration is divided.
func (s *Space) workers(c trial.Configuration) float64 {
	switch slots := float64(s.slots(c.Tasks)); {
	case s.Shared:
		return slots
	case s.Slots == 0:
		return 1
	default:
		return math.Ceil(slots / float64(min(cmp.Or(c.Settings.Slots, s.Slots), s.Slots)))
	}
}

// onDisk returns the share of so many bytes of state that a configuration has no memory for.
func (s *Space) onDisk(c trial.Configuration, state float64) float64 {
	if c.Settings.Memory == 0 {
		return 0
	}
	return max(1-s.workers(c)*float64(c.Settings.Memory)/state, 0)
}

// keepers returns how many of the tasks keep state, and at least 1.
func (s *Space) keepers(tasks []int) (keepers float64) {
	for i, keyed := range s.Keyed {
		if keyed {
			keepers += float64(tasks[i])
		}
	}
	return max(keepers, 1)
}

// fits reports whether the configuration is one for this pipeline, though perhaps not one that would be tried.
func (s *Space) fits(c trial.Configuration) bool {
	return len(c.Tasks) == len(s.Stages) && slices.Min(c.Tasks) > 0
}

// allows reports whether the configuration keeps to what the file bounds and fixes.
func (s *Space) allows(c trial.Configuration) bool {
	return s.Fixed.Or(c.Settings) == c.Settings &&
		slices.EqualFunc(s.Stages, c.Tasks, func(bounds pipeline.Bounds, tasks int) bool { return bounds.Clamp(tasks) == tasks })
}

// plain returns the settings that are nearest to the engine's own.
func (s *Space) plain() pipeline.Settings {
	settings := s.Fixed
	for _, interval := range s.Checkpoints {
		if settings.Checkpoint == 0 || interval <= usualCheckpoint {
			settings.Checkpoint = interval
		}
	}
	last := func(length int) int { return length - 1 }
	settings.Batch = pick(s.Batches, last, settings.Batch)
	settings.Memory = pick(s.Memories, last, settings.Memory)
	settings.Slots = pick(s.Packings, last, settings.Slots)
	return settings
}

// onGrid returns the settings, with the plain value for each that would not be tried.
func (s *Space) onGrid(settings pipeline.Settings) pipeline.Settings {
	plain := s.plain()
	return pipeline.Settings{
		Checkpoint: among(s.Checkpoints, settings.Checkpoint, plain.Checkpoint), Batch: among(s.Batches, settings.Batch, plain.Batch),
		Memory: among(s.Memories, settings.Memory, plain.Memory), Slots: among(s.Packings, settings.Slots, plain.Slots),
	}
}

func among[T comparable](values []T, value, otherwise T) T {
	if slices.Contains(values, value) {
		return value
	}
	return otherwise
}

// draw returns settings at random.
func (s *Space) draw(random *rand.Rand) pipeline.Settings {
	return pipeline.Settings{
		Checkpoint: pick(s.Checkpoints, random.IntN, s.Fixed.Checkpoint), Batch: pick(s.Batches, random.IntN, s.Fixed.Batch),
		Memory: pick(s.Memories, random.IntN, s.Fixed.Memory), Slots: pick(s.Packings, random.IntN, s.Fixed.Slots),
	}
}

func pick[T any](values []T, index func(length int) int, otherwise T) T {
	if len(values) == 0 {
		return otherwise
	}
	return values[index(len(values))]
}

// variants returns the settings that differ from these in one.
func (s *Space) variants(settings pipeline.Settings) (variants []pipeline.Settings) {
	note := func() { variants = append(variants, settings) }
	vary(&settings.Checkpoint, s.Checkpoints, note)
	vary(&settings.Batch, s.Batches, note)
	vary(&settings.Memory, s.Memories, note)
	vary(&settings.Slots, s.Packings, note)
	return variants
}

func vary[T comparable](setting *T, values []T, note func()) {
	was := *setting
	for _, *setting = range values {
		if *setting != was {
			note()
		}
	}
	*setting = was
}

// confine brings sizes within their bounds, and takes from the largest until they fit in so many slots, if it can.
func (s *Space) confine(tasks []int, most int) []int {
	for i, bounds := range s.Stages {
		tasks[i] = bounds.Clamp(tasks[i])
	}
	for s.slots(tasks) > most {
		largest := -1
		for i, size := range tasks {
			if size > s.Stages[i].Min && (largest < 0 || size > tasks[largest]) {
				largest = i
			}
		}
		if largest < 0 {
			break
		}
		tasks[largest]--
	}
	return tasks
}

func sum(tasks []int) (total int) {
	for _, size := range tasks {
		total += size
	}
	return total
}
