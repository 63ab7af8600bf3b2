package pipeline

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tsalps/tsalps/pipeline/digest"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// whyAlone says why a pipeline, which has these drafts, cannot be in a group. It is empty if it can.
func (s *Spec) whyAlone(shares bool, drafts []*draft) string {
	switch {
	case !shares:
		return `it has "share: false"`
	case s.Flink != nil:
		return "it runs on Flink"
	case s.Code != nil:
		return "it calls code of your own"
	case s.Advise:
		return `it has "advise", and a group has one controller for all`
	case s.Tunes || s.Settings != Settings{}:
		return `it has "tuning" or "settings", and a group runs one way for all`
	case s.Spread:
		return `it has "placement: spread", and a group is placed as a whole`
	case s.Rejection.Action == Halt:
		return "it halts at a reject, and must then resume from its own place"
	case s.Rejection.Place != nil && !s.Rejection.Place.Capabilities().SharesWrites:
		return "its rejects go to " + s.Rejection.Place.system()
	}
	for _, d := range drafts {
		if why := d.whyAlone(); why != "" {
			return why
		}
	}
	if len(s.Reads()) > 1 {
		return "it has several reads"
	}
	return ""
}

func (d *draft) whyAlone() string {
	for _, key := range []string{"parallelism", "cost", "floors"} {
		if d.node.Get(key) != nil {
			return fmt.Sprintf("a step has %q, and a group is sized as a whole", key)
		}
	}
	if d.Stage.Partitioning == TSA {
		return `a step has "partitioning: tsa", and a group keeps all keys of a pipeline in one task`
	}
	if operation, is := d.Operation.(exclusive); is {
		return operation.whyAlone()
	}
	return ""
}

func (w *Write) whyAlone() string {
	if w.Capabilities().SharesWrites {
		return ""
	}
	return "it writes to " + w.system()
}

func (r *Read) whyAlone() string {
	if connector, is := r.Connector.(exclusive); is {
		return connector.whyAlone()
	}
	return ""
}

// system names the sort of place that is written, for a message.
func (w *Write) system() string {
	if w.IsStore() {
		return "S3 or HDFS"
	}
	scheme, _, _ := strings.Cut(w.URL, ":")
	return scheme
}

// whyShapeless says which step of what should be a shape does not tell the rows of members apart, if there is one.
func (s *Spec) whyShapeless() string {
	for _, step := range s.Steps {
		if _, writes := step.Operation.(*Write); !writes && !step.Output.HasMember() {
			return fmt.Sprintf("its %s step cannot be shared", step.Operation.Kind())
		}
	}
	return ""
}

// place spells where a read connects, without an MQTT topic, and as whom.
func (r *Read) place() string {
	mqtt := r.Subscription()
	if mqtt == nil {
		return r.origin() + " " + r.access
	}
	scheme, _, _ := strings.Cut(r.URL, ":")
	return scheme + "://" + strings.Join(mqtt.Hosts, ",") + " " + r.access
}

// sourceKey digests all that decides which chunks the read of a draft gets. How they are decoded is not part of that,
// unless the connector or the framer looks at it too.
func sourceKey(d *draft) string {
	read := d.Operation.(*Read)
	ofDecoding := []string{"fields", "time", "lateness", "pattern", "format", "follow", "replay"}
	if read.Subscription() != nil {
		ofDecoding = append(ofDecoding, "metadata")
	}
	framing, certificates := "", ""
	if broker := read.Broker(); broker != nil {
		certificates = fmt.Sprint(broker.TLS)
	}
	if read.Format == CSV || read.Format == Avro {
		framing = read.decoding()
	}
	return digest.Of(read.place(), fmt.Sprint(read.Format, read.Follow, read.Replay, read.Generator()), framing, certificates,
		optionsOf(d.body, false, ofDecoding))
}

// groupKey is the Source of a member that reads what has this key.
func groupKey(source string, member *Spec) string {
	place := cmp.Or(member.Rejection.placeFor(member.Name, yaml.Gap), member.Rejection.Place, &Write{})
	return digest.Of(source, place.URL, place.options)
}
