package pipeline

import (
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tsalps/tsalps/pipeline/access"
	"github.com/tsalps/tsalps/pipeline/digest"
)

const (
	secureMQTTScheme         = "mqtts"
	mqttPort, secureMQTTPort = 1883, 8883
	// maxMQTTBytes leaves room for a packet's head below the protocol's limit.
	maxMQTTBytes = 1<<28 - 1<<10
	// sharedSubscription starts a filter whose messages the broker deals out among its subscribers.
	sharedSubscription = "$share/"
)

// MQTT is a topic filter to subscribe to, or a topic to publish on.
type MQTT struct {
	Broker
	// ClientID is empty if one is to be made.
	ClientID string
	// QoS is 0 or 1.
	QoS byte
	// Filter is for a Read, and Retain for a Write.
	Filter string
	Retain bool
}

// Capabilities implements Connector.
func (m *MQTT) Capabilities() Capabilities {
	return Capabilities{Messages: true, Endless: true, Acknowledges: m.QoS > 0, NeedsCommits: true, SharesWrites: true}
}

// Subscription returns the connector if it is MQTT, where the members of one group may each have a filter, and else nil.
func (r *Read) Subscription() *MQTT {
	mqtt, _ := r.Connector.(*MQTT)
	return mqtt
}

func (m *MQTT) connection() string {
	return digest.Of(m.login(), fmt.Sprint(m.ClientID, " ", m.QoS, m.Retain))
}

func (m *MQTT) disconnected() Connector { return &MQTT{Broker: m.withoutAddress()} }

func (m *MQTT) whyAlone() string {
	switch {
	case m.ClientID != "":
		return `it has a "client_id", and so a session of its own`
	case strings.HasPrefix(m.Filter, sharedSubscription):
		return "it has a shared subscription"
	default:
		return ""
	}
}

func mqttScheme() scheme {
	return scheme{access.Scheme{Name: "mqtt", Secure: secureMQTTScheme, InPath: inMQTTTopic}, mqttSource, mqttSink}
}

func (o *urlOptions) mqtt() *MQTT {
	return &MQTT{
		Broker:   o.broker(o.Scheme == secureMQTTScheme, mqttPort, secureMQTTPort),
		ClientID: o.Text(o.get("client_id")), QoS: byte(o.Integer(o.get("qos"), 1, 0, 1)),
	}
}

func mqttSource(o *urlOptions, _ *Read) Connector {
	mqtt := o.mqtt()
	mqtt.Filter, mqtt.Metadata = o.mqttText(o.topic()), o.metadata(o.body.Get("metadata"), PartTopic, PartTimestamp)
	levels := strings.Split(mqtt.Filter, "/")
	for i, level := range levels {
		if strings.ContainsAny(level, "+#") && level != "+" && (level != "#" || i < len(levels)-1) {
			o.Fail(o.At, `in a topic filter, "+" stands for one whole level and "#" for all the last ones, as in sensors/+/raw/#`)
		}
	}
	o.done("user", "password", "metadata")
	return mqtt
}

func mqttSink(o *urlOptions, _ *Write) Connector {
	mqtt := o.mqtt()
	mqtt.Retain, mqtt.Envelope = o.Boolean(o.get("retain")), o.envelope(o.body, o.input)
	mqtt.Envelope.Topic = o.fieldTemplate(o.At, o.topic(), o.input)
	mqtt.Envelope.Escape, mqtt.Envelope.MaxTopic = escapeMQTT, math.MaxUint16
	mqtt.Envelope.MaxBytes = int(o.Integer(o.get("max_bytes"), maxMQTTBytes, minMessageBytes, maxMQTTBytes))
	texts := mqtt.Envelope.Topic.Texts
	for i := range texts {
		if texts[i] = o.mqttText(texts[i]); strings.ContainsAny(texts[i], "+#") {
			o.Fail(o.At, `"+" and "#" are only for reading; to make the topic from a field, write alerts/{field}`)
		}
	}
	o.done("user", "password", "value")
	return mqtt
}

// inMQTTTopic is the escaping for a value from a template's table, which may be a whole topic or stay within one level.
func inMQTTTopic(path, value, after string) (string, error) {
	starts, ends := path == "/", after == "" || after[0] == '?'
	if whole := starts && ends; !whole && (strings.ContainsAny(value, "/+#") || starts && value[0] == '$') {
		return "", fmt.Errorf(`%.80q would change the levels of the topic; take out any "/", "+", "#" and first "$", `+
			"or give the whole topic in one column", value)
	}
	return strings.NewReplacer("%", "%25", "?", "%3F", "{", "%7B", "}", "%7D").Replace(value), nil
}

// mqttText percent-decodes a topic, or a part of one.
func (o *urlOptions) mqttText(text string) string {
	text = access.Unescape(text)
	if len(text) > math.MaxUint16 || !utf8.ValidString(text) || strings.ContainsFunc(text, isForeignToMQTT) {
		o.Fail(o.At, "an MQTT topic is at most %d bytes of UTF-8, with no control characters", math.MaxUint16)
	}
	return text
}

// isForeignToMQTT reports whether a broker may hang up on a topic that holds r.
func isForeignToMQTT(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Noncharacter_Code_Point, r)
}

// escapeMQTT percent-encodes what would add a level, be a wildcard or lead to the broker's own topics.
func escapeMQTT(dst, value []byte) ([]byte, error) {
	for len(value) > 0 {
		r, size := utf8.DecodeRune(value)
		if r == '/' || r == '+' || r == '#' || r == '%' || r == '$' && len(dst) == 0 || isForeignToMQTT(r) {
			for _, b := range value[:size] {
				dst = fmt.Appendf(dst, "%%%02X", b)
			}
		} else {
			dst = append(dst, value[:size]...)
		}
		value = value[size:]
	}
	return dst, nil
}
