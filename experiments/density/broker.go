//nolint:misspell // That is how the broker spells its name.
package density

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"sync/atomic"

	"github.com/eclipse/paho.mqtt.golang/packets"

	"github.com/tsalps/tsalps/experiments/rig"
)

// brokerSettings has the broker send as far ahead of acknowledgements as docs/mqtt.md advises for a busy topic.
const brokerSettings = "max_inflight_messages 1000"

// openBroker starts Mosquitto. Each device publishes to a topic of its own at QoS 1, and so does each rule.
//
// It speaks the protocol by packets, since a whole client would take much of the machine that is being measured.
func openBroker(ctx context.Context, site *rig.Rig, hear func(row []byte)) (*feed, error) {
	broker, err := site.Mosquitto(brokerSettings)
	if err != nil {
		return nil, fmt.Errorf("%w, or choose other parts with --only", err)
	}
	address := broker.Address
	devices, err := broker.Dial(ctx, "devices")
	if err != nil {
		return nil, err
	}
	go io.Copy(io.Discard, devices) //nolint:errcheck // They are acknowledgements. A message that is lost shows as a missing row.
	if err := broker.Subscribe(ctx, "alerts/#", 0, hear); err != nil {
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
