package pipeline

import (
	"errors"
	"fmt"
	"os"

	"github.com/tsalps/tsalps/pipeline/digest"
)

// Trial says how a harmless copy of a pipeline is fed.
type Trial struct {
	// Rate is in records a second, over all sources. With 0 the recording is played once, at full speed.
	Rate float64 `json:"rate"`
	// Blob names the encoded recording in the store of the copy's checkpoints, for a job that is not handed it.
	Blob string `json:"blob,omitempty"`
	// Fixed are settings that count as if the file had them.
	Fixed Settings `json:"fixed,omitzero"`
	// Outline is the recording without its text. TrialCopy sets it.
	Outline Recording `json:"outline"`
}

// Discard says when a write that goes nowhere pretends to publish its rows.
type Discard uint8

// The kinds of Discard.
const (
	DiscardAtOnce Discard = iota + 1
	DiscardAtCheckpoint
)

// TrialCopy returns the definition of a copy whose Spec is Spec.TrialCopy, and whose files that end count as streams
// where its steps allow that. Its name is d's, a "~" and the label. No pipeline file can give that name, so a version
// that knows nothing of trials refuses the definition, where it would otherwise run the real pipeline.
func (d Definition) TrialCopy(label string, recording *Recording, trial Trial) Definition {
	trial.Outline = recording.outline()
	d.Name, d.Rehearsal = d.Name+trialMark+label, &trial
	return d
}

const trialMark = "~"

// parseTrialCopy is Parse for a definition that has a Trial.
func (d Definition) parseTrialCopy() (*Spec, error) {
	_, spec, err := d.parse()
	if err != nil {
		return nil, err
	}
	if !spec.Endless() && d.Rehearsal.Rate > 0 {
		d.streaming = true
		if _, streamed, err := d.parse(); err == nil {
			spec = streamed
		}
	}
	spec.anchor(d.Directory)
	spec.Name = d.Name
	return spec.TrialCopy(&d.Rehearsal.Outline, *d.Rehearsal)
}

// TrialCopy returns a copy that reads a recording, and whose rows and rejects are encoded and go nowhere.
// It holds the address of no source and no sink. Its lookups read their real tables.
func (s *Spec) TrialCopy(recording *Recording, trial Trial) (*Spec, error) {
	twin := s.Clone()
	trial.Outline = recording.outline()
	twin.Trial, twin.Settings = &trial, trial.Fixed.Or(s.Settings)
	twin.Tunes, twin.Alone = false, "it is a trial"
	if twin.Rejection = (Rejection{Action: Skip}); s.Rejection.Action == Keep {
		twin.Rejection = Rejection{Action: Keep, Place: &Write{URL: os.DevNull, Format: JSON, Discard: DiscardAtCheckpoint}}
	}
	sources := twin.Sources()
	if len(sources) == 0 || len(sources) != len(recording.Tracks) {
		return nil, errors.New("the recording is not of this pipeline's sources")
	}
	for i, playback := range twin.playbacks() {
		sources[i].Operation = sources[i].Operation.(*Read).playing(playback)
	}
	for _, step := range twin.Steps {
		if write, writes := step.Operation.(*Write); writes {
			step.Operation = write.discarding()
		}
	}
	return twin, nil
}

func (r *Read) playing(playback *Playback) *Read {
	played := &Read{
		Connector: disconnected(r.Connector), Playback: playback,
		Format: r.Format, Spelling: r.Spelling, Fields: r.Fields, Time: r.Time, Lateness: r.Lateness,
	}
	if can := r.Capabilities(); !can.Rewinds && !can.Messages {
		played.URL = os.DevNull // The engine checkpoints sooner for a device, as it does for a socket or a pipe.
	}
	return played
}

func (w *Write) discarding() *Write {
	discard := DiscardAtOnce
	if w.Capabilities().Transactional {
		discard = DiscardAtCheckpoint
	}
	return &Write{URL: os.DevNull, Connector: disconnected(w.Connector), Discard: discard, Format: w.Format, Spelling: w.Spelling}
}

// Workload names the work that a pipeline does. It stays the same through the edits after which what has been measured
// of that work still holds: those of names, labels, goals, addresses and the bounds of sizes.
func (s *Spec) Workload() string {
	parts, places := []string{fmt.Sprint(s.Settings, s.Flink != nil)}, map[*Step]int{}
	for i, step := range s.Steps {
		places[step] = i
		work := *step
		if write, writes := step.Operation.(*Write); writes {
			work.Operation = write.discarding()
		}
		var inputs []int
		for _, from := range step.From {
			inputs = append(inputs, places[from])
		}
		parts = append(parts, fmt.Sprint(work.settings(), step.Cost, step.Stage.Steps[0] == step, step.Stage.Partitioning, inputs))
	}
	return digest.Of(parts...)
}
