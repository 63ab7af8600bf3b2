//nolint:misspell // That is how the broker spells its name.
package campaign

import (
	"bytes"
	"context"
	"errors"
	"math"
	"net"
	"sync"

	"github.com/eclipse/paho.mqtt.golang/packets"

	"github.com/tsalps/tsalps/experiments/rig"
)

// mqttEnd is a broker that keeps its sessions through a restart, and clients that feed and read its topics at QoS 1.
type mqttEnd struct {
	broker *rig.Mosquitto
	output output
	hear   func(message []byte)

	// up is held while the broker is down, so that the feeder has nothing on its way.
	up     sync.Mutex
	feeder net.Conn
}

func (s *site) openMQTT(ctx context.Context) (err error) {
	m := &mqttEnd{output: s.outputsOn(onMQTT)[0]}
	s.mqtt, m.hear = m, func(message []byte) { s.check(m.output.hear(message)) }
	if m.broker, err = s.Mosquitto("persistence true"); err != nil {
		return err
	}
	return m.connect(ctx)
}

func (m *mqttEnd) connect(ctx context.Context) (err error) {
	if m.feeder, err = m.broker.Dial(ctx, "feeder"); err != nil {
		return err
	}
	return m.broker.Subscribe(ctx, m.output.place, 1, m.hear)
}

// send returns once the broker has acknowledged each reading.
func (m *mqttEnd) send(readings []reading) error {
	m.up.Lock()
	defer m.up.Unlock()
	var batch bytes.Buffer
	for i, r := range readings {
		_ = (&packets.PublishPacket{ // A buffer takes everything.
			FixedHeader: packets.FixedHeader{MessageType: packets.Publish, Qos: 1},
			TopicName:   inputTopic, MessageID: uint16(1 + i%math.MaxUint16), Payload: r.text(),
		}).Write(&batch)
	}
	_, err := batch.WriteTo(m.feeder)
	for i := 0; i < len(readings) && err == nil; i++ {
		_, err = packets.ReadPacket(m.feeder)
	}
	return err
}

// restart has the broker down during meanwhile.
func (m *mqttEnd) restart(ctx context.Context, meanwhile func() error) error {
	m.up.Lock()
	defer m.up.Unlock()
	if err := errors.Join(m.broker.Stop(), m.feeder.Close(), meanwhile(), m.broker.Start()); err != nil {
		return err
	}
	return m.connect(ctx)
}
