package mqtt

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// A group subscribes in MQTT 5 where it can, for two things. It may say how many messages it takes ahead of their
// acknowledgements, which brokers otherwise keep low. And each copy of a message says which subscription it is for.
// The packets that it needs are those of 3.1.1 with a block of properties, which Paho's do not take.
const (
	level3, level5 = 4, 5

	sessionExpiry, receiveMaximum, subscriptionID = 0x11, 0x21, 0x0b
	// withoutRetained is an option of a subscription, beside its QoS.
	withoutRetained = 2 << 4
)

var errProperties = errors.New("it sent a packet of MQTT 5 that cannot be read")

// encoded is a packet that is ready to be written.
type encoded []byte

func (e encoded) Write(to io.Writer) error {
	_, err := to.Write(e)
	return err
}

// encode puts a block of properties between the variable header and the payload of a packet that starts with this byte.
func encode(first byte, header, properties, payload []byte) encoded {
	body := slices.Concat(header, binary.AppendUvarint(nil, uint64(len(properties))), properties, payload)
	return append(binary.AppendUvarint([]byte{first}, uint64(len(body))), body...)
}

// helloOf asks for a session that lasts, as it does in 3.1.1, and for as many messages in flight as there can be.
func helloOf(hello *packets.ConnectPacket) (outgoing, error) {
	const headerBytes = 10
	if hello.ProtocolVersion != level5 {
		return hello, nil
	}
	var plain bytes.Buffer
	if err := hello.Write(&plain); err != nil {
		return nil, err
	}
	_, lengthBytes := binary.Uvarint(plain.Bytes()[1:])
	body := plain.Bytes()[1+lengthBytes:]
	properties := binary.BigEndian.AppendUint32([]byte{sessionExpiry}, math.MaxUint32)
	properties = binary.BigEndian.AppendUint16(append(properties, receiveMaximum), math.MaxUint16)
	return encode(packets.Connect<<4, body[:headerBytes], properties, body[headerBytes:]), nil
}

// requestOf subscribes to filters that have one id, or else unsubscribes from some.
func requestOf(id uint16, wishes []wish, qos byte) encoded {
	const acknowledged = 2
	var filters []byte
	for _, w := range wishes {
		filters = append(binary.BigEndian.AppendUint16(filters, uint16(len(w.filter))), w.filter...)
		if w.wanted && w.retained {
			filters = append(filters, qos)
		} else if w.wanted {
			filters = append(filters, qos|withoutRetained)
		}
	}
	header := binary.BigEndian.AppendUint16(nil, id)
	if !wishes[0].wanted {
		return encode(packets.Unsubscribe<<4|acknowledged, header, nil, filters)
	}
	properties := binary.AppendUvarint([]byte{subscriptionID}, idOf(wishes[0].filter))
	return encode(packets.Subscribe<<4|acknowledged, header, properties, filters)
}

// identified is a message with the subscriptions that it came for.
type identified struct {
	packets.PublishPacket
	ids []uint64
}

// readPacket5 is packets.ReadPacket for what a subscriber gets in version 5. A message is an *identified.
func readPacket5(from *bufio.Reader) (packets.ControlPacket, error) {
	const longest = 1 << 28
	first, err := from.ReadByte()
	if err != nil {
		return nil, err
	}
	size, err := binary.ReadUvarint(from)
	if err != nil || size >= longest {
		return nil, cmp.Or(err, errProperties)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(from, body); err != nil {
		return nil, err
	}
	return parsePacket5(first, body)
}

func parsePacket5(first byte, body []byte) (packets.ControlPacket, error) {
	head := packets.FixedHeader{MessageType: first >> 4, Dup: first&8 != 0, Qos: first >> 1 & 3, Retain: first&1 != 0}
	switch {
	case head.MessageType == packets.Pingresp:
		return &packets.PingrespPacket{FixedHeader: head}, nil
	case head.MessageType == packets.Disconnect:
		return nil, fmt.Errorf("it hung up with the reason code %#x", append(body, 0)[0])
	case len(body) < 2:
		return nil, errProperties
	}
	switch id := binary.BigEndian.Uint16(body); head.MessageType {
	case packets.Connack:
		return &packets.ConnackPacket{FixedHeader: head, SessionPresent: body[0]&1 != 0, ReturnCode: body[1]}, nil
	case packets.Unsuback:
		return &packets.UnsubackPacket{FixedHeader: head, MessageID: id}, nil
	case packets.Suback:
		_, codes, err := cutProperties(body[2:])
		return &packets.SubackPacket{FixedHeader: head, MessageID: id, ReturnCodes: codes}, err
	case packets.Publish:
		return parseMessage5(head, body)
	default:
		return nil, errProperties
	}
}

func parseMessage5(head packets.FixedHeader, body []byte) (packets.ControlPacket, error) {
	end := afterText(body, 0)
	if end+2*int(min(head.Qos, 1)) > len(body) {
		return nil, errProperties
	}
	message := &identified{PublishPacket: packets.PublishPacket{FixedHeader: head, TopicName: string(body[2:end])}}
	if head.Qos > 0 {
		message.MessageID, end = binary.BigEndian.Uint16(body[end:]), end+2
	}
	properties, payload, err := cutProperties(body[end:])
	if message.Payload = payload; err == nil {
		message.ids, err = appendSubscriptions(nil, properties)
	}
	return message, err
}

func cutProperties(text []byte) (properties, rest []byte, err error) {
	size, read := binary.Uvarint(text)
	if read <= 0 || size > uint64(len(text)-read) {
		return nil, nil, errProperties
	}
	return text[read:][:size], text[read+int(size):], nil
}

// appendSubscriptions appends the ids of the subscriptions that the properties of a message name.
func appendSubscriptions(ids []uint64, properties []byte) ([]uint64, error) {
	const payloadFormat, expiry, contentType, responseTopic, correlation, topicAlias, userProperty = 1, 2, 3, 8, 9, 0x23, 0x26
	for len(properties) > 0 {
		kind, value, size := properties[0], properties[1:], 0
		switch kind {
		case payloadFormat:
			size = 1
		case topicAlias:
			size = 2
		case expiry:
			size = 4
		case contentType, responseTopic, correlation:
			size = afterText(value, 0)
		case userProperty:
			size = afterText(value, afterText(value, 0))
		case subscriptionID:
			var id uint64
			id, size = binary.Uvarint(value)
			ids = append(ids, id)
		}
		if size <= 0 || size > len(value) {
			return ids, errProperties
		}
		properties = value[size:]
	}
	return ids, nil
}

// afterText returns where the text ends whose length is at start. That is beyond the value if it is cut short.
func afterText(value []byte, start int) int {
	if start+2 > len(value) {
		return len(value) + 1
	}
	return start + 2 + int(binary.BigEndian.Uint16(value[start:]))
}
