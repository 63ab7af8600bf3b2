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

// A source subscribes in MQTT 5 where it can, for two things. It may say how many messages it takes ahead of their
// acknowledgements, which brokers otherwise keep low. And each copy of a message says which subscription it is for.
// The packets that it needs are those of 3.1.1 with a block of properties, which Paho's do not take.
const (
	level3, level5 = 4, 5

	sessionExpiry, receiveMaximum, subscriptionID, idsAvailable = 0x11, 0x21, 0x0b, 0x29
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
func requestOf(id uint16, wishes []wish, qos byte, numbered bool) encoded {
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
	var properties []byte
	if numbered {
		properties = binary.AppendUvarint([]byte{subscriptionID}, idOf(wishes[0].filter))
	}
	return encode(packets.Subscribe<<4|acknowledged, header, properties, filters)
}

// welcome5 is the answer to a connection.
type welcome5 struct {
	packets.ConnackPacket
	takesIDs bool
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
		return nil, hangUp(append(body, 0)[0])
	case len(body) < 2:
		return nil, errProperties
	}
	switch id := binary.BigEndian.Uint16(body); head.MessageType {
	case packets.Connack:
		return parseWelcome5(head, body)
	case packets.Unsuback:
		return &packets.UnsubackPacket{FixedHeader: head, MessageID: id}, nil
	case packets.Suback:
		codes, err := cutProperties(body[2:], func(byte, []byte) {})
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
	var err error
	message.Payload, err = cutProperties(body[end:], func(kind byte, value []byte) {
		if kind == subscriptionID {
			id, _ := binary.Uvarint(value)
			message.ids = append(message.ids, id)
		}
	})
	return message, err
}

func parseWelcome5(head packets.FixedHeader, body []byte) (packets.ControlPacket, error) {
	welcome := &welcome5{packets.ConnackPacket{FixedHeader: head, SessionPresent: body[0]&1 != 0, ReturnCode: body[1]}, true}
	_, err := cutProperties(body[2:], func(kind byte, value []byte) {
		if kind == idsAvailable {
			welcome.takesIDs = value[0] != 0
		}
	})
	return welcome, err
}

// hangUp explains the reason code of a broker that ends the connection.
func hangUp(code byte) error {
	const shuttingDown, takenOver = 0x8b, 0x8e
	switch code {
	case shuttingDown:
		return errors.New("the broker hung up, since it is shutting down")
	case takenOver:
		return errors.New("the broker hung up, since it gave this client id to another")
	default:
		return fmt.Errorf("the broker hung up with the MQTT 5 reason code %#x; its log may say more", code)
	}
}

// cutProperties yields those of the block at the start of text, and returns what follows that.
func cutProperties(text []byte, each func(kind byte, value []byte)) (rest []byte, err error) {
	length, read := binary.Uvarint(text)
	if read <= 0 || length > uint64(len(text)-read) {
		return nil, errProperties
	}
	for block := text[read:][:length]; len(block) > 0; {
		size := sizeOf(block[0], block[1:])
		if size <= 0 || size >= len(block) {
			return nil, errProperties
		}
		each(block[0], block[1:][:size])
		block = block[1+size:]
	}
	return text[read+int(length):], nil
}

// sizeOf returns the size of the property at the start of text, by the protocol's table of their types. It is 0 for no property.
func sizeOf(kind byte, text []byte) (size int) {
	const userProperty = 0x26
	switch kind {
	case 0x01, 0x17, 0x19, 0x24, 0x25, 0x28, idsAvailable, 0x2a:
		size = 1
	case 0x13, receiveMaximum, 0x22, 0x23:
		size = 2
	case 0x02, sessionExpiry, 0x18, 0x27:
		size = 4
	case 0x03, 0x08, 0x09, 0x12, 0x15, 0x16, 0x1a, 0x1c, 0x1f:
		size = afterText(text, 0)
	case userProperty:
		size = afterText(text, afterText(text, 0))
	case subscriptionID:
		_, size = binary.Uvarint(text)
	}
	return size
}

// afterText returns where the text ends whose length is at start. That is beyond the value if it is cut short.
func afterText(value []byte, start int) int {
	if start+2 > len(value) {
		return len(value) + 1
	}
	return start + 2 + int(binary.BigEndian.Uint16(value[start:]))
}
