package mqtt

import (
	"context"
	"encoding/binary"
	"math"
	"net"
	"slices"

	"github.com/eclipse/paho.mqtt.golang/packets"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
)

// mostInFlight is how many messages may wait for their acknowledgement. Hosted brokers allow no more.
const mostInFlight = 100

// Create returns a sink of messages, which connects when it has some. Its calls end when ctx is done.
func Create(ctx context.Context, place *pipeline.MQTT) connector.Sink {
	// The broker keeps nothing for a publisher, so an earlier attempt that wakes need not evict this one.
	const room = 2 << 20
	return connector.AtLeastOnce(ctx, &publisher{place: place, id: clientID(place, connector.Resume{}, "")}, room)
}

// publisher sends again, in a new session, all from the first message that was not acknowledged.
type publisher struct {
	connector.Health
	place   *pipeline.MQTT
	id      string
	session *session
	// lastID is that of the last packet.
	lastID uint16
	// packet is memory for the one at hand.
	packet encoded
}

// flight is a message that waits for its acknowledgement, and where it starts in its run.
type flight struct {
	id    uint16
	start int
}

// Deliver implements connector.Carrier.
func (p *publisher) Deliver(ctx context.Context, run []byte) error {
	return p.Insist(ctx, func() (err error) {
		if p.session == nil {
			if p.session, err = connect(ctx, p.place, p.id, level3, true); err != nil {
				return err
			}
		}
		// This frees a write to a broker that has stopped reading.
		defer context.AfterFunc(ctx, p.session.end)()
		delivered, err := p.publish(ctx, run)
		if run = run[delivered:]; err != nil {
			p.session.end()
			p.session = nil
		}
		return err
	})
}

// publish returns how many bytes of the run have been delivered.
func (p *publisher) publish(ctx context.Context, run []byte) (delivered int, err error) {
	var (
		flights []flight
		message connector.Message
	)
	topic := []byte(p.place.Envelope.Topic.Texts[0])
	for sent := 0; sent < len(run) || len(flights) > 0; {
		if sent == len(run) || len(flights) == mostInFlight {
			delivered = flights[0].start
			answer, err := p.session.receive(ctx)
			if err != nil {
				return delivered, err
			}
			p.Note(nil)
			flights = slices.DeleteFunc(flights, func(f flight) bool { return f.id == answer.Details().MessageID })
			continue
		}
		start := sent
		if sent = len(run) - len(message.Cut(run[sent:])); message.Address != nil {
			topic = message.Address
		}
		if p.place.QoS > 0 {
			p.lastID = p.lastID%math.MaxUint16 + 1
			flights = append(flights, flight{p.lastID, start})
		}
		if err := p.session.send(p.encode(topic, message.Value)); err != nil {
			return delivered, err
		}
	}
	if !p.session.flush() {
		return delivered, net.ErrClosed
	}
	return len(run), nil
}

// encode returns the packet of a message, until the next call. Paho's would make garbage of several times its size.
func (p *publisher) encode(topic, value []byte) *encoded {
	first, idBytes := packets.Publish<<4|p.place.QoS<<1, 2*int(p.place.QoS)
	if p.place.Retain {
		first |= 1
	}
	packet := binary.AppendUvarint(append(p.packet[:0], first), uint64(2+len(topic)+idBytes+len(value)))
	if packet = append(binary.BigEndian.AppendUint16(packet, uint16(len(topic))), topic...); idBytes > 0 {
		packet = binary.BigEndian.AppendUint16(packet, p.lastID)
	}
	packet = append(packet, value...)
	p.packet = packet
	return &p.packet
}

// Trouble implements connector.Carrier.
func (p *publisher) Trouble() connector.Trouble { return explain(p.place, p.Health.Trouble()) }

// Close implements connector.Carrier.
func (p *publisher) Close() {
	if p.session != nil {
		p.session.leave()
	}
}
