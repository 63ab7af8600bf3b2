package sql

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

const (
	// keyGroups is the maximum parallelism of an endless job. It is above that of any stage, and most sizes divide it evenly.
	keyGroups = 720
	// batchTasks is the most tasks of a vertex in batch mode, unless a step asks for more. Each exchange
	// of each task takes an eighth of the network memory that a TaskManager has as it comes.
	batchTasks = 4
	// largestMiniBatch is how many records an aggregate with no window gathers at most, unless the file sets a batch.
	largestMiniBatch = 100_000

	retentionKey = "execution.checkpointing.externalized-checkpoint-retention"
)

func (c *compiler) settings() map[string]string {
	settings := map[string]string{
		"pipeline.name":         c.spec.Name,
		"table.local-time-zone": "UTC",
		// A view that several steps read is then planned once.
		"table.optimizer.reuse-optimize-block-with-digest-enabled": "true",
	}
	if c.Endless {
		maps.Copy(settings, c.streamSettings())
		maps.Copy(settings, c.memorySettings())
	} else {
		maps.Copy(settings, c.batchSettings())
	}
	if c.spec.Flink != nil {
		for key, value := range c.spec.Flink.Settings {
			if pipeline.IsSecretSetting(key) {
				settings[key] = c.secret(value)
			} else {
				settings[key], _ = value.Reveal() // It is plain text.
			}
		}
	}
	if c.Endless { // The file's own relaxedKey is meant for a backlog, and could turn the checkpoints of a quiet job off.
		maps.Copy(settings, c.checkpointSettings())
	}
	if c.spec.Trial != nil {
		maps.Copy(settings, c.trialSettings())
	}
	return settings
}

// checkSettings refuses those of the file that this job has nothing for.
func (c *compiler) checkSettings() error {
	switch fixed := c.spec.Settings; {
	case fixed.Slots > 0:
		return errors.New(`a job's tasks go to whichever slots are free; remove "slots", and set ` +
			"taskmanager.numberOfTaskSlots in Flink, or slots in the --provision of its TaskManagers")
	case !c.Endless && (fixed != pipeline.Settings{} || c.spec.Tunes):
		return errors.New(`input that ends makes a batch job, which sizes itself and takes no checkpoints; ` +
			`remove "settings" and "tuning"`)
	case fixed.Batch > 0 && emits(c.spec) == nil:
		return errors.New(`records travel in buffers of a fixed size, and are gathered by number only for an aggregate ` +
			`with no window; remove "batch", or set execution.buffer-timeout.interval under "flink"`)
	case fixed.Checkpoint > 0 && setsForFlink(c.spec, intervalKey):
		return fmt.Errorf(`"checkpoint" and %s set the same thing; keep one of them`, intervalKey)
	}
	return nil
}

// memorySettings moves state off the heap, where nothing bounds it, to the backend that keeps the rest on disk.
func (c *compiler) memorySettings() map[string]string {
	if c.spec.Settings.Memory == 0 {
		return nil
	}
	return map[string]string{
		"state.backend.type":                          "rocksdb",
		"state.backend.rocksdb.memory.fixed-per-slot": fmt.Sprint(c.spec.Settings.Memory, "b"),
	}
}

// emits returns the period of each aggregate that has no window.
func emits(spec *pipeline.Spec) (periods []time.Duration) {
	for _, step := range spec.Steps {
		if aggregate, ok := step.Operation.(*pipeline.Aggregate); ok && !aggregate.Window.Timed() {
			periods = append(periods, aggregate.Emit)
		}
	}
	return periods
}

func (c *compiler) batchSettings() map[string]string {
	most := batchTasks
	for _, stage := range c.spec.Stages {
		if most = max(most, stage.Parallelism.Min); stage.Parallelism.Max < pipeline.MaxParallelism {
			most = max(most, stage.Parallelism.Max)
		}
	}
	return map[string]string{
		"execution.runtime-mode":                                    "batch",
		"execution.batch.adaptive.auto-parallelism.max-parallelism": fmt.Sprint(most),
		// A task that finds no network memory free tries again when others have ended.
		"restart-strategy.type": "exponential-delay",
		"restart-strategy.exponential-delay.attempts-before-reset-backoff": "8",
		"table.optimizer.reuse-sink-enabled":                               "false",
		// These would change the graph while it runs, and the cluster is given it finished.
		"table.optimizer.adaptive-broadcast-join.strategy":  "none",
		"table.optimizer.skewed-join-optimization.strategy": "none",
	}
}

func (c *compiler) streamSettings() map[string]string {
	settings := map[string]string{
		"execution.runtime-mode":             "streaming",
		retentionKey:                         "RETAIN_ON_CANCELLATION",
		"pipeline.object-reuse":              "true",
		"pipeline.max-parallelism":           fmt.Sprint(keyGroups),
		"table.optimizer.agg-phase-strategy": "ONE_PHASE",
		// The controller sees a checkpoint some seconds late, and a job that Flink loses goes on from that one.
		"execution.checkpointing.num-retained": "10",
		// A cluster's own settings must not expire state, or give it another shape.
		"table.exec.state.ttl":                       "0",
		"table.exec.mini-batch.enabled":              "false",
		"table.optimizer.distinct-agg.split.enabled": "false",
	}
	least, splits := 1, c.options.TwoPhase
	for _, step := range c.spec.Steps {
		least, splits = max(least, step.Stage.Parallelism.Min), splits || step.Stage.Partitioning == pipeline.TSA
	}
	settings["parallelism.default"] = fmt.Sprint(least)
	if splits {
		settings["table.optimizer.agg-phase-strategy"] = "TWO_PHASE"
	}
	if periods := emits(c.spec); periods != nil {
		settings["table.exec.mini-batch.enabled"] = "true"
		settings["table.exec.mini-batch.size"] = fmt.Sprint(cmp.Or(c.spec.Settings.Batch, largestMiniBatch))
		settings["table.exec.mini-batch.allow-latency"] = millis(slices.Min(periods))
	}
	var sizes []string
	for _, vertex := range slices.Sorted(maps.Keys(c.options.Sizes)) {
		sizes = append(sizes, fmt.Sprint(vertex, ":", c.options.Sizes[vertex]))
	}
	if sizes != nil {
		settings["pipeline.jobvertex-parallelism-overrides"] = strings.Join(sizes, ",")
	}
	return settings
}
