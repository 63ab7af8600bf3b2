package mqtt

import (
	"bytes"
	"testing"

	"github.com/eclipse/paho.mqtt.golang/packets"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/brokertest"
)

func TestAGroupFallsBackToVersion3AndARefusedFilterStopsNoOther(t *testing.T) {
	p, topics := newPuppet(t), NewTopics()
	topics.Add("secret/#", 1, true)
	source := OpenShared(p.place, topics, connector.Resume{Pipeline: "p"}, "k")
	defer source.Close() //nolint:errcheck // It was only read.
	// This is how a broker that has only 3.1.1 turns version 5 away.
	conn, err := p.listener.Accept()
	brokertest.Check(t, err)
	p.conn = conn
	p.send(&packets.ConnackPacket{FixedHeader: headOf(packets.Connack), ReturnCode: packets.ErrRefusedBadProtocolVersion})
	if hello := p.accept(packets.Accepted, false); hello.ProtocolVersion != level3 {
		t.Fatal(hello)
	}
	p.grant(subscriptionRefused)
	topics.Add("a/b", 2, true)
	p.grant(1)
	p.publish(1, "heard", false)
	got := collect(t, source, 1)
	count, few := topics.Refused(5)
	if got[0] != "a/b heard" || count != 1 || few[0] != 1 || topics.Trouble("secret/#").Cause == nil {
		t.Fatal(got, count, few)
	}
}

func TestNobodyWaitsForABrokerThatIsAway(t *testing.T) {
	p, topics := newPuppet(t), NewTopics()
	brokertest.Check(t, p.listener.Close())
	brokertest.Reserve(t, p.place.Hosts[0])
	topics.Add("a", 1, true)
	pending := topics.pending
	source := OpenShared(p.place, topics, connector.Resume{}, "k")
	defer source.Close() //nolint:errcheck // It was only read.
	<-pending
	topics.Add("b", 2, true)
	topics.lock.Lock()
	defer topics.lock.Unlock()
	if topics.pending != nil {
		t.Fatal("a member that joins would wait")
	}
}

func FuzzPacketsOfVersion5(f *testing.F) {
	f.Add(byte(0x32), []byte{0, 1, 't', 0, 9, 12, 1, 1, 0x26, 0, 1, 'k', 0, 1, 'v', subscriptionID, 0x81, 1, 'x'})
	f.Add(byte(0x90), []byte{0, 1, 0, 1})
	f.Fuzz(func(t *testing.T, first byte, body []byte) {
		packet, err := parsePacket5(first, body)
		if message, ok := packet.(*identified); ok && err == nil && !bytes.HasSuffix(body, message.Payload) {
			t.Fatal(message)
		}
	})
}
