//nolint:misspell // That is how the broker spells its name.
package rig

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// brokerPatience bounds the start of a broker.
const brokerPatience = time.Minute

// Dial waits for the broker to come up and take a client, whose session it keeps. The connection ends with ctx.
func (m *Mosquitto) Dial(ctx context.Context, client string) (conn net.Conn, err error) {
	starting, cancel := context.WithTimeout(ctx, brokerPatience)
	defer cancel()
	if err := Await(starting, func() error {
		conn, err = new(net.Dialer).DialContext(ctx, "tcp", m.Address)
		return err
	}); err != nil {
		return nil, fmt.Errorf("the broker did not start: %w", err)
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	err = (&packets.ConnectPacket{
		FixedHeader:  packets.FixedHeader{MessageType: packets.Connect},
		ProtocolName: "MQTT", ProtocolVersion: 4, ClientIdentifier: client,
	}).Write(conn)
	if err == nil {
		_, err = packets.ReadPacket(conn)
	}
	return conn, err
}

// Subscribe returns once the broker has granted a filter. Then hear gets each message, until ctx or the broker ends.
// At QoS 1, a later call gets what has come since.
func (m *Mosquitto) Subscribe(ctx context.Context, filter string, qos byte, hear func(message []byte)) error {
	conn, err := m.Dial(ctx, "subscriber")
	if err != nil {
		return err
	}
	granted := make(chan error, 2)
	go func() {
		for in := bufio.NewReader(conn); ; {
			packet, err := packets.ReadPacket(in)
			if err != nil {
				granted <- errors.Join(err, conn.Close())
				return
			}
			message, published := packet.(*packets.PublishPacket)
			if !published {
				granted <- nil
			} else if hear(message.Payload); message.Qos > 0 {
				receipt := packets.PubackPacket{FixedHeader: packets.FixedHeader{MessageType: packets.Puback}, MessageID: message.MessageID}
				_ = receipt.Write(conn) // The next read fails too.
			}
		}
	}()
	if err := (&packets.SubscribePacket{
		FixedHeader: packets.FixedHeader{MessageType: packets.Subscribe, Qos: 1},
		MessageID:   1, Topics: []string{filter}, Qoss: []byte{qos},
	}).Write(conn); err != nil {
		return err
	}
	return <-granted
}
