package pipeline

import (
	"errors"
	"os"
	"slices"
)

// Rehearsal says how a harmless copy of a pipeline is fed.
type Rehearsal struct {
	// Rate is in records a second, over all sources. With 0 the recording is played once, at full speed.
	Rate float64 `json:"rate"`
	// Blob names the encoded recording in the store of the copy's checkpoints, for a job that is not handed it.
	Blob string `json:"blob,omitempty"`
	// Fixed are settings that count as if the file had them.
	Fixed Settings `json:"fixed,omitzero"`
	// Outline is the recording without its text. Harmless sets it.
	Outline Recording `json:"outline"`
}

// Discard says when a write that goes nowhere pretends to publish its rows.
type Discard uint8

// The kinds of Discard.
const (
	DiscardAtOnce Discard = iota + 1
	DiscardAtCheckpoint
)

// Harmless returns the definition of a copy whose Spec is Spec.Harmless, and whose files that end count as streams
// where its steps allow that. Its name is d's, a "~" and the label. No pipeline file can give that name, so a version
// that knows nothing of rehearsals refuses the definition, where it would otherwise run the real pipeline.
func (d Definition) Harmless(label string, recording *Recording, rehearsal Rehearsal) Definition {
	rehearsal.Outline = recording.outline()
	d.Name, d.Rehearsal = d.Name+harmlessMark+label, &rehearsal
	return d
}

const harmlessMark = "~"

// parseHarmless is Parse for a definition that has a Rehearsal.
func (d Definition) parseHarmless() (*Spec, error) {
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
	return spec.Harmless(&d.Rehearsal.Outline, *d.Rehearsal)
}

// Harmless returns a copy that reads a recording, and whose rows and rejects are encoded and go nowhere.
// It holds the address of no source and no sink. Its lookups read their real tables.
func (s *Spec) Harmless(recording *Recording, rehearsal Rehearsal) (*Spec, error) {
	twin := s.Clone()
	rehearsal.Outline = recording.outline()
	twin.Rehearsal, twin.Settings = &rehearsal, rehearsal.Fixed.Or(s.Settings)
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

// Sources returns the steps that are reads.
func (s *Spec) Sources() []*Step {
	return slices.DeleteFunc(slices.Clone(s.Steps), func(step *Step) bool {
		_, reads := step.Operation.(*Read)
		return !reads
	})
}

func (r *Read) playing(playback *Playback) *Read {
	played := &Read{
		Service: r.unreachable(), Playback: playback,
		Format: r.Format, Spelling: r.Spelling, Fields: r.Fields, Time: r.Time, Lateness: r.Lateness,
	}
	if r.TCP != nil || r.URL == StandardStream {
		played.URL = os.DevNull // The engine checkpoints sooner for a device, as it does for these.
	}
	return played
}

func (w *Write) discarding() *Write {
	discard := DiscardAtOnce
	if w.IsLocal() && w.URL != StandardStream || w.IsStore() || w.Kafka != nil && !w.Kafka.AtLeastOnce {
		discard = DiscardAtCheckpoint
	}
	return &Write{URL: os.DevNull, Service: w.unreachable(), Discard: discard, Format: w.Format, Spelling: w.Spelling}
}

// unreachable keeps only what says how messages are made and read.
func (s Service) unreachable() Service {
	switch {
	case s.Kafka != nil:
		return Service{Kafka: &Kafka{Broker: Broker{Metadata: s.Kafka.Metadata, Envelope: s.Kafka.Envelope}}}
	case s.MQTT != nil:
		return Service{MQTT: &MQTT{Broker: Broker{Metadata: s.MQTT.Metadata, Envelope: s.MQTT.Envelope}}}
	case s.Webhook != nil:
		return Service{Webhook: &Webhook{Fields: s.Webhook.Fields, ID: s.Webhook.ID}}
	default:
		return Service{}
	}
}
