package sql

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	// PromptInterval is that of a job's checkpoints while rows wait for one.
	PromptInterval = time.Second
	// A job that nobody manages has to meet its recovery goal at any usual load, so it never lets more
	// than this part of the goal go by without a checkpoint, nor more than longestLull.
	goalsAnInterval, longestLull = 4, 10 * time.Minute

	intervalKey   = "execution.checkpointing.interval"
	relaxedKey    = "execution.checkpointing.interval-during-backlog"
	parametersKey = "pipeline.global-job-parameters"
)

// LongestInterval returns the most time that a job of these steps lets go by between two checkpoints.
// It is 0 if the pipeline leaves that to Flink's own settings.
func LongestInterval(spec *pipeline.Spec) time.Duration {
	switch {
	case setsForFlink(spec, intervalKey):
		return 0
	case spec.Settings.Checkpoint > 0:
		return spec.Settings.Checkpoint
	case spec.Advise, setsForFlink(spec, parametersKey), slices.ContainsFunc(spec.Steps, commitsToKafka):
		return PromptInterval
	case emits(spec) != nil && slices.ContainsFunc(spec.Steps, goesByTime):
		return PromptInterval // Flink then goes by event time for "emit" too, and once input pauses only a checkpoint frees the rows.
	}
	return min(max(spec.Goals.Recovery/goalsAnInterval, PromptInterval), longestLull)
}

func setsForFlink(spec *pipeline.Spec, key string) (set bool) {
	if spec.Flink != nil {
		_, set = spec.Flink.Settings[key]
	}
	return set
}

// commitsToKafka reports whether a step has Flink's own connector act at each checkpoint, which cannot ask for one.
func commitsToKafka(step *pipeline.Step) bool {
	switch operation := step.Operation.(type) {
	case *pipeline.Read:
		return operation.Capabilities().KeepsPosition
	case *pipeline.Write:
		return isKafka(operation.Connector) && operation.Capabilities().Transactional && operation.Discard != pipeline.DiscardAtOnce
	default:
		return false
	}
}

// checkpointSettings gives a job two intervals, between which Prompt.java chooses. Flink's
// REST API tells only the first, so the job publishes the second among its parameters.
func (c *compiler) checkpointSettings() map[string]string {
	longest := LongestInterval(c.spec)
	if longest == 0 {
		theirs, _ := c.spec.Flink.Settings[intervalKey].Reveal() // It is plain text.
		return map[string]string{relaxedKey: theirs}
	}
	prompt := cmp.Or(c.spec.Settings.Checkpoint, PromptInterval)
	return map[string]string{
		intervalKey: millis(prompt), relaxedKey: millis(longest), parametersKey + "." + rest.LongestIntervalKey: millis(longest),
	}
}

func millis(d time.Duration) string { return fmt.Sprint(max(d.Milliseconds(), 1), "ms") }
