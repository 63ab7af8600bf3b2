package pipeline

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/pipeline/access"
	"github.com/tsalps/tsalps/pipeline/digest"
)

const (
	kafkaPort = 9092
	// defaultKafkaBytes fits the message.max.bytes of a broker as it comes.
	defaultKafkaBytes = 1_000_000
	minMessageBytes   = 1 << 10
	maxKafkaBytes     = 64 << 20
	maxKafkaTopic     = 249
)

// The SASL mechanisms.
const (
	SASLPlain    = "plain"
	SASLScram256 = "scram-sha-256"
	SASLScram512 = "scram-sha-512"
)

// Kafka is one or more topics to read, or a topic to write.
type Kafka struct {
	Broker
	// Mechanism is the SASL mechanism, and is empty without a user.
	Mechanism string
	// Registry is where the schemas of Avro messages are kept. Only its URL and credentials count.
	Registry *Webhook

	// The rest of this paragraph is for a Read. Group is empty if no offsets are to be committed.
	Topics []string
	Group  string
	// A first start with no offsets in Group is at the end if Latest is set, or else at Since, which is zero for the earliest.
	Latest bool
	Since  time.Time
	// Bounded ends the input where the topics ended at the first start.
	Bounded bool
	// AcceptLossUntil is how long messages that were deleted unread are passed over.
	AcceptLossUntil time.Time

	// AtLeastOnce has a Write use no transactions.
	AtLeastOnce bool
}

// Capabilities implements Connector.
func (k *Kafka) Capabilities() Capabilities {
	return Capabilities{
		Messages: true, Endless: !k.Bounded, Rewinds: true, Meets: true, KeepsPosition: k.Group != "",
		Transactional: !k.AtLeastOnce, SharesWrites: true,
	}
}

func (k *Kafka) connection() string {
	return digest.Of(k.login(), k.Registry.connection(), fmt.Sprint(k.Mechanism, " ", k.AtLeastOnce, k.Envelope.MaxBytes))
}

func (k *Kafka) disconnected() Connector { return &Kafka{Broker: k.withoutAddress()} }

func (k *Kafka) whyAlone() string {
	if k.Group != "" {
		return `it commits the offsets of a Kafka "group"`
	}
	return ""
}

func kafkaScheme() scheme {
	return scheme{access.Scheme{Name: "kafka", Reserved: ",{}"}, kafkaSource, kafkaSink}
}

func (o *urlOptions) kafka() *Kafka {
	kafka := &Kafka{Broker: o.broker(false, kafkaPort, kafkaPort)}
	switch mechanism := o.get("sasl"); {
	case mechanism != nil && !kafka.User.IsSet():
		o.Fail(mechanism, `"sasl" needs a user and a password, as in kafka://user:${PASSWORD}@host/topic`)
	case mechanism != nil:
		kafka.Mechanism = o.Word(mechanism.Part(mechanism.Key, strings.ToLower(o.Text(mechanism))), "SASL mechanism",
			SASLPlain, SASLScram256, SASLScram512)
	case kafka.User.IsSet():
		kafka.Mechanism = SASLPlain
	}
	kafka.LoopbackOnly = kafka.LoopbackOnly && kafka.Mechanism == SASLPlain // SCRAM only proves that it knows the password.
	if registry := o.body.Get("registry"); registry != nil {
		url, _ := o.url(registry)
		if !url.IsHTTP() {
			o.Fail(registry, "a schema registry is written http://host:port or https://host:port")
		}
		kafka.Registry = (&urlOptions{parser: o.parser, URL: url}).webhook()
	}
	return kafka
}

func kafkaSource(o *urlOptions, _ *Read) Connector {
	kafka := o.kafka()
	kafka.Topics = slices.Compact(slices.Sorted(strings.SplitSeq(strings.TrimSuffix(o.topic(), "/"), ",")))
	for _, topic := range kafka.Topics {
		o.checkKafkaTopic(topic)
	}
	kafka.Metadata = o.metadata(o.body.Get("metadata"), PartKey, PartTopic, PartPartition, PartOffset, PartTimestamp,
		PartHeaders, PartHeader, PartTombstone)
	kafka.Group = o.Text(o.get("group"))
	switch start := o.get("start"); o.Text(start) {
	case "", "earliest":
	case "latest":
		kafka.Latest = true
	default:
		kafka.Since = o.Moment(start, "earliest, latest or ")
	}
	kafka.Bounded = o.Word(o.get("until"), `value of "until"`, "end") != ""
	kafka.AcceptLossUntil = o.Moment(o.get("accept_loss_until"), "")
	o.done("user", "password", "registry", "metadata")
	return kafka
}

func kafkaSink(o *urlOptions, write *Write) Connector {
	kafka := o.kafka()
	if write.LastResort && kafka.Registry != nil {
		o.Fail(o.body.Get("registry"), `rejects are written as json; remove "registry"`)
	}
	kafka.Envelope = o.envelope(o.body, o.input)
	kafka.Envelope.Topic = o.fieldTemplate(o.At, strings.TrimSuffix(o.topic(), "/"), o.input)
	kafka.Envelope.Escape, kafka.Envelope.MaxTopic = escapeKafka, maxKafkaTopic
	kafka.Envelope.MaxBytes = int(o.Integer(o.get("max_bytes"), defaultKafkaBytes, minMessageBytes, maxKafkaBytes))
	o.checkKafkaTopic(strings.Join(kafka.Envelope.Topic.Texts, "x"))

	kafka.AtLeastOnce = o.Word(o.get("delivery"), "delivery", "exactly-once", "at-least-once") == "at-least-once"
	o.done("user", "password", "registry", "key", "value", "headers", "timestamp", "tombstone")
	return kafka
}

func (o *urlOptions) checkKafkaTopic(topic string) {
	if topic == "" || len(topic) > maxKafkaTopic || strings.ContainsFunc(topic, isForeignToKafka) {
		o.Fail(o.At, `%q is no Kafka topic, which has 1 to %d letters, digits, ".", "_" and "-"`, topic, maxKafkaTopic)
	}
}

func isForeignToKafka(r rune) bool {
	return (r|0x20 < 'a' || r|0x20 > 'z') && (r < '0' || r > '9') && r != '.' && r != '_' && r != '-'
}

// escapeKafka can only refuse, since a topic's name has no way to spell other characters.
func escapeKafka(dst, value []byte) ([]byte, error) {
	if slices.ContainsFunc(value, func(b byte) bool { return isForeignToKafka(rune(b)) }) {
		return dst, fmt.Errorf(`%.40q cannot be part of a Kafka topic, which has only letters, digits, ".", "_" and "-"`, value)
	}
	if len(dst) == 0 && (value[0] == '.' || value[0] == '_') {
		return dst, errors.New(`a field cannot start a topic with "." or "_", as Kafka's own topics do`)
	}
	return append(dst, value...), nil
}
