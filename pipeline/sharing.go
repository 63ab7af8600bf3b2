package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// sharedSubscription starts an MQTT filter whose messages the broker deals out among its subscribers.
const sharedSubscription = "$share/"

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
	case s.Rejection.Place != nil && s.Rejection.Place.IsStore():
		return "its rejects go to S3 or HDFS"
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
		if d.node.get(key) != nil {
			return fmt.Sprintf("a step has %q, and a group is sized as a whole", key)
		}
	}
	if d.Stage.Partitioning == TSA {
		return `a step has "partitioning: tsa", and a group keeps all keys of a pipeline in one task`
	}
	switch operation := d.Operation.(type) {
	case *Lookup:
		return "it has a lookup"
	case *Write:
		if operation.IsStore() {
			return "it writes to S3 or HDFS"
		}
	case *Read:
		return operation.whyAlone()
	}
	return ""
}

func (r *Read) whyAlone() string {
	switch {
	case r.Kafka != nil && r.Kafka.Group != "":
		return `it commits the offsets of a Kafka "group"`
	case r.MQTT != nil && r.MQTT.ClientID != "":
		return `it has a "client_id", and so a session of its own`
	case r.MQTT != nil && strings.HasPrefix(r.MQTT.Filter, sharedSubscription):
		return "it has a shared subscription"
	default:
		return ""
	}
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
	if r.MQTT == nil {
		return r.origin() + " " + r.access
	}
	scheme, _, _ := strings.Cut(r.URL, ":")
	return scheme + "://" + strings.Join(r.MQTT.Hosts, ",") + " " + r.access
}

// sourceKey digests all that decides which chunks the read of a draft gets. How they are decoded is not part of that,
// unless the connector or the framer looks at it too.
func sourceKey(d *draft) string {
	read := d.Operation.(*Read)
	ofDecoding := []string{"fields", "time", "lateness", "pattern", "format", "follow", "replay"}
	if read.Kafka == nil {
		ofDecoding = append(ofDecoding, "metadata")
	}
	framing, certificates := "", ""
	if broker := read.Broker(); broker != nil {
		certificates = fmt.Sprint(broker.TLS)
	}
	if read.Format == CSV || read.Format == Avro {
		framing = read.decoding()
	}
	return digest(read.place(), fmt.Sprint(read.Format, read.Follow, read.Replay, read.Generator), framing, certificates,
		optionsOf(d.body, false, ofDecoding))
}

// access spells the credentials and the parameters of a URL.
func (a *address) access() string {
	var spelled []byte
	for _, secret := range []Secret{a.user, a.password} {
		if secret.IsSet() {
			spelled = fmt.Appendf(spelled, "%#v", *secret.pieces)
		}
		spelled = append(spelled, ' ')
	}
	if len(spelled) == len("  ") && len(a.query.entries) == 0 {
		return ""
	}
	return digest(string(a.query.appendShape(spelled)))
}

// Grouped is the work of all members of a group, from their first keyed steps on.
type Grouped struct{}

// Kind implements Operation.
func (*Grouped) Kind() string { return "members" }

// GroupDefinition returns the definition of a group, which reads what the pipeline first reads.
func GroupDefinition(name string, first Definition) Definition {
	first.Name, first.Group = name, true
	return first
}

// group returns the Spec of a group that has s as a member.
func (s *Spec) group(name string) (*Spec, error) {
	at := slices.IndexFunc(s.Steps, func(step *Step) bool { return len(step.From) == 0 })
	if at < 0 {
		return nil, fmt.Errorf("the group %q has no source", name)
	}
	first, anySize := s.Steps[at], Bounds{Min: 1, Max: MaxParallelism}
	read := &Step{Name: "read", Operation: first.Operation, Output: first.Output, Endless: first.Endless, stateKey: first.stateKey}
	members := &Step{Name: "members", Operation: &Grouped{}, From: []*Step{read}, Input: read.Output, Endless: read.Endless}
	read.To = []*Step{members}
	read.Stage = &Stage{Name: read.Name, Steps: []*Step{read}, Parallelism: anySize, Partitioning: None}
	members.Stage = &Stage{
		Name: members.Name, Steps: []*Step{members}, From: []*Stage{read.Stage}, Parallelism: anySize, Partitioning: Hash,
	}
	named := s.Rejection.placeFor(s.Name, name)
	rejection := Rejection{Action: Keep, Place: cmp.Or(named, s.Rejection.Place), ByMember: named != nil}
	return &Spec{
		Name: name, Group: true, Goals: s.Goals, Rejection: rejection,
		Steps: []*Step{read, members}, Stages: []*Stage{read.Stage, members.Stage},
	}, nil
}

// groupKey is the Source of a member that reads what has this key.
func groupKey(source string, member *Spec) string {
	place := cmp.Or(member.Rejection.placeFor(member.Name, gap), member.Rejection.Place, &Write{})
	return digest(source, place.URL, place.options)
}
