package pipeline

import (
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/tsalps/tsalps/pipeline/access"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// Broker is what Kafka and MQTT have in common.
type Broker struct {
	// Hosts each have a port. Any of them will do.
	Hosts          []string
	User, Password access.Secret
	// TLS is nil for a plain connection.
	TLS *access.TLS
	// LoopbackOnly says that the password is sent as it is, and that the file has not allowed that on a network.
	LoopbackOnly bool
	// Waived is nil unless members of a group share the client. It is set once the file of any of them has allowed that.
	Waived *atomic.Bool
	// Metadata is set for a Read, and Envelope for a Write.
	Metadata []Metadatum
	Envelope *Envelope
}

// MayCrossNetwork reports whether a client may connect to another machine now.
func (b *Broker) MayCrossNetwork() bool { return !b.LoopbackOnly || b.Waived != nil && b.Waived.Load() }

// brokered is a connector that embeds a Broker.
type brokered interface{ broker() *Broker }

func (b *Broker) broker() *Broker { return b }

// Broker returns nil unless the read is of one.
func (r *Read) Broker() *Broker { return brokerOf(r.Connector) }

// Broker returns nil unless the write is to one.
func (w *Write) Broker() *Broker { return brokerOf(w.Connector) }

func brokerOf(connector Connector) *Broker {
	if connector, is := connector.(brokered); is {
		return connector.broker()
	}
	return nil
}

func (b *Broker) anchor(directory string) { b.TLS.Anchor(directory) }

// login spells where a client connects, and as whom.
func (b *Broker) login() string {
	return fmt.Sprintf("%s %s %s %v", b.Hosts, b.User.Spelling(), b.Password.Spelling(), b.TLS)
}

func (b *Broker) encoding() string {
	e := b.Envelope
	return fmt.Sprint("message ", e.Topic.Fields, e.MaxTopic, e.MaxBytes, e.Value, e.Key, e.Timestamp, e.Tombstone, e.Headers)
}

// MessageEnvelope implements Messenger.
func (b *Broker) MessageEnvelope(record.Schema) *Envelope { return b.Envelope }

func (b *Broker) withoutAddress() Broker { return Broker{Metadata: b.Metadata, Envelope: b.Envelope} }

// broker reads the hosts, the credentials and TLS, which is on if the scheme says that it is secure.
func (o *urlOptions) broker(secure bool, plainPort, securePort int) Broker {
	var broker Broker
	broker.User, broker.Password = o.Credentials(&o.Parser, o.body)
	files := access.ReadTLS(&o.Parser, o.At, o.get)
	port, asked := plainPort, o.get("tls")
	if secure = secure || files != (access.TLS{}); secure || o.Boolean(asked) {
		broker.TLS, port = &files, securePort
	}
	if secure && asked != nil && !o.Boolean(asked) {
		o.Fail(asked, `"tls" is false, but the scheme or a certificate asks for it; remove one of them`)
	}
	broker.LoopbackOnly = broker.Password.IsSet() && broker.TLS == nil && asked == nil

	for host := range strings.SplitSeq(o.Host, ",") {
		if _, _, err := net.SplitHostPort(host); err != nil {
			host += ":" + strconv.Itoa(port)
		}
		name, digits, err := net.SplitHostPort(strings.TrimSpace(host))
		if number, _ := strconv.ParseUint(digits, 10, 32); err != nil || name == "" || number == 0 || number>>16 != 0 {
			o.Fail(o.At, "a broker is written %s://host:port/topic, with a port from 1 to 65535 and commas between hosts", o.Scheme)
		}
		broker.Hosts = append(broker.Hosts, net.JoinHostPort(name, digits))
	}
	return broker
}

// topic returns the path without its first slash.
func (o *urlOptions) topic() string {
	topic := strings.TrimPrefix(o.Path, "/")
	if topic == "" {
		o.Fail(o.At, "the URL names no topic; write %s://host:port/topic", o.Scheme)
	}
	return topic
}

func (*Broker) checkRead(p *parser, body *yaml.Node, read *Read) {
	if read.Follow || read.Replay != nil {
		p.Fail(body, `a broker gives its messages as they come; remove "follow" and "replay"`)
	}
	p.checkRegistry(body, read.Format)
}

func (*Broker) checkWrite(p *parser, body *yaml.Node, _ record.Schema, write *Write) {
	p.checkRegistry(body, write.Format)
}

// checkRegistry holds that Avro messages have a schema registry, and that no others do.
func (p *parser) checkRegistry(body *yaml.Node, format Format) {
	switch registry := body.Get("registry"); {
	case registry != nil && format != Avro:
		p.Fail(registry, `"registry" goes with "format: avro"`)
	case registry == nil && format == Avro:
		p.Fail(body, `Avro messages work on Kafka, with "registry: http://host:8081" for their schemas`)
	}
}
