package sql

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

// RefereeUID is that of an operator which every trial has, and whose coordinator is a Referee.java.
const RefereeUID = rejectsState + "-probe"

// Trial is what the script of a harmless copy depends on beside that.
type Trial struct {
	// Name is the job's.
	Name string
	// Detection is how long the job lies dead before Flink is told of a failure.
	Detection time.Duration
}

// TrackResource returns the name under which a harmless copy looks for a track of its recording in the job's jars.
func TrackResource(track int) string { return fmt.Sprint("tsalps/track-", track) }

// replaying returns the options of a table that plays a track. They match Replay.java.
func (c *compiler) replaying(read *pipeline.Read) []option {
	playback, lines := read.Playback, *read
	replay, _ := json.Marshal(map[string]any{ // Strings and finite numbers always encode.
		"recording": TrackResource(playback.Track), "rate": playback.Rate,
		"from": playback.From, "lap": playback.Lap, "scale": playback.Scale,
	})
	lines.Spelling.Headless = read.Spelling.Headless || isKafka(read.Connector) // Messages are played one a line.
	return []option{{"connector", "tsalps"}, {"path", ""}, c.sourceSpelling(&lines), {"tsalps.replay", string(replay)}}
}

// discarding returns the options of a table whose rows go nowhere.
func (c *compiler) discarding(state string) []option {
	return []option{
		{"connector", "tsalps"}, {"path", ""}, {"state", state}, {"detection", fmt.Sprint(c.options.Trial.Detection.Milliseconds())},
	}
}

// trialSettings overrule the pipeline's own, which could give a copy the name or the checkpoints of the real job.
func (c *compiler) trialSettings() map[string]string {
	return map[string]string{
		"pipeline.name":                         c.options.Trial.Name,
		"execution.checkpointing.create-subdir": "true",
		retentionKey:                            "NO_EXTERNALIZED_CHECKPOINTS",
		// A copy that keeps failing must not outlive its lease, which each attempt starts anew.
		"restart-strategy.exponential-delay.attempts-before-reset-backoff": "3",
		"restart-strategy.fixed-delay.attempts":                            "3",
	}
}
