//nolint:misspell // That is how the broker spells its name.
package density

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"

	"github.com/eclipse/paho.mqtt.golang/packets"

	"github.com/tsalps/tsalps/experiments/rig"
)

// brokerSettings has the broker drop nothing, and send as far ahead of acknowledgements as docs/mqtt.md advises for a busy topic.
const brokerSettings = `listener %s %s
allow_anonymous true
max_queued_messages 0
max_inflight_messages 1000
set_tcp_nodelay true
`

// openBroker starts Mosquitto. Each device publishes to a topic of its own at QoS 1, and so does each rule.
//
// It speaks the protocol by packets, since a whole client would take much of the machine that is being measured.
func openBroker(ctx context.Context, site *rig.Rig, hear func(row []byte)) (*feed, error) {
	address, err := startBroker(site)
	if err != nil {
		return nil, err
	}
	devices, err := dialBroker(ctx, address, "devices")
	if err != nil {
		return nil, err
	}
	go io.Copy(io.Discard, devices) //nolint:errcheck // They are acknowledgements. A message that is lost shows as a missing row.
	if err := subscribe(ctx, address, hear); err != nil {
		return nil, err
	}
	var sent atomic.Uint32
	read := fmt.Sprintf(`url: "mqtt://%s/sensors/${DEVICE}"`, address)
	return &feed{
		input: devices, read: read, write: fmt.Sprintf(`url: "mqtt://%s/alerts/${DEVICE}"`, address), ownClocks: true,
		frame: func(framed []byte, device string, message []byte) []byte {
			out := bytes.NewBuffer(framed)
			_ = (&packets.PublishPacket{ // A buffer takes everything.
				FixedHeader: packets.FixedHeader{MessageType: packets.Publish, Qos: 1},
				TopicName:   "sensors/" + device, MessageID: uint16(1 + sent.Add(1)%math.MaxUint16), Payload: message,
			}).Write(out)
			return out.Bytes()
		},
	}, nil
}

func startBroker(site *rig.Rig) (address string, err error) {
	if address, err = site.FreeAddress(); err != nil {
		return "", err
	}
	host, port, _ := net.SplitHostPort(address)
	settings := filepath.Join(site.Dir, "mosquitto.conf")
	if err := os.WriteFile(settings, fmt.Appendf(nil, brokerSettings, port, host), 0o600); err != nil {
		return "", err
	}
	broker := exec.Command("mosquitto", "-c", settings)
	if err := site.Beside(broker); err != nil {
		return "", fmt.Errorf("%w: install Mosquitto, or choose other parts with --only", err)
	}
	return address, nil
}

// dialBroker waits for the broker to come up and take a client.
func dialBroker(ctx context.Context, address, client string) (conn net.Conn, err error) {
	starting, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	if err := rig.Await(starting, func() error {
		conn, err = new(net.Dialer).DialContext(ctx, "tcp", address)
		return err
	}); err != nil {
		return nil, fmt.Errorf("the broker did not start: %w", err)
	}
	closeWith(ctx, conn)
	return conn, exchange(conn, &packets.ConnectPacket{
		FixedHeader:  packets.FixedHeader{MessageType: packets.Connect},
		ProtocolName: "MQTT", ProtocolVersion: 4, CleanSession: true, ClientIdentifier: client,
	})
}

func subscribe(ctx context.Context, address string, hear func(row []byte)) error {
	conn, err := dialBroker(ctx, address, "alerts")
	if err != nil {
		return err
	}
	if err := exchange(conn, &packets.SubscribePacket{
		FixedHeader: packets.FixedHeader{MessageType: packets.Subscribe, Qos: 1},
		MessageID:   1, Topics: []string{"alerts/#"}, Qoss: []byte{0},
	}); err != nil {
		return err
	}
	go func() {
		in := bufio.NewReader(conn)
		for packet, err := packets.ReadPacket(in); err == nil; packet, err = packets.ReadPacket(in) {
			if message, published := packet.(*packets.PublishPacket); published {
				hear(message.Payload)
			}
		}
	}()
	return nil
}

// exchange sends a packet, and waits for the broker's answer.
func exchange(conn net.Conn, packet packets.ControlPacket) error {
	if err := packet.Write(conn); err != nil {
		return err
	}
	_, err := packets.ReadPacket(conn)
	return err
}
