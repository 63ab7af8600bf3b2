package mqtt

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/eclipse/paho.mqtt.golang/packets"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/brokertest"
)

// acceptOnlyVersion3 turns version 5 away as a broker does that has only 3.1.1, and takes the next try.
func (p *puppet) acceptOnlyVersion3() {
	p.t.Helper()
	conn, err := p.listener.Accept()
	brokertest.Check(p.t, err)
	p.conn = conn
	p.send(&packets.ConnackPacket{FixedHeader: headOf(packets.Connack), ReturnCode: packets.ErrRefusedBadProtocolVersion})
	if hello := p.accept(packets.Accepted, false); hello.ProtocolVersion != level3 {
		p.t.Fatal(hello)
	}
}

func TestWithoutIDsAFilterIsDroppedWhileAWiderOneBringsItsMessages(t *testing.T) {
	p, topics := newPuppet(t), NewTopics()
	topics.Add("a/b", 1, true)
	source := OpenShared(p.place, topics, connector.Resume{Pipeline: "p"}, "k")
	defer source.Close() //nolint:errcheck // It was only read.
	expectDropped := func(filter string) {
		t.Helper()
		request := next[*packets.UnsubscribePacket](p)
		if !slices.Equal(request.Topics, []string{filter}) {
			t.Fatal(request.Topics)
		}
		p.send(&packets.UnsubackPacket{FixedHeader: headOf(packets.Unsuback), MessageID: request.MessageID})
	}
	p.acceptOnlyVersion3()
	p.grant(1)
	topics.Add("#", 2, true)
	p.grant(subscriptionRefused)
	topics.AwaitGranted(t.Context())
	topics.Remove("#")
	expectDropped("#")
	topics.Add("a/+", 3, true)
	p.grant(1)
	expectDropped("a/b")
	topics.Remove("a/+")
	p.grant(1)
	expectDropped("a/+")
}

func TestAFilterGoesOnlyAfterThoseThatItStoodInForAreBack(t *testing.T) {
	p, topics := newPuppet(t), NewTopics()
	topics.Add("a/#", 1, true)
	topics.Add("a/b", 2, true)
	topics.take(true, func(string, []uint64, bool) {}) // An earlier session had both, and dropped the narrow one.
	topics.Remove("a/#")
	source := OpenShared(p.place, topics, connector.Resume{}, "k")
	defer source.Close() //nolint:errcheck // It was only read.
	p.acceptOnlyVersion3()
	if coming := next[*packets.SubscribePacket](p).Topics; !slices.Equal(coming, []string{"a/b"}) {
		t.Fatal(coming)
	}
	if going := next[*packets.UnsubscribePacket](p).Topics; !slices.Equal(going, []string{"a/#"}) {
		t.Fatal(going)
	}
}

func TestThinningLosesNoTopic(t *testing.T) {
	t.Parallel()
	filters := strings.Fields("# +/# a/# a/+/# a/b/# + a a/+ +/b +/+ a/b a/b/c a/+/c $s/# $s/b")
	for _, one := range filters {
		for _, other := range filters {
			dropped := (&cover{wider: map[string]string{}}).thin([]string{one, other})
			if len(dropped) > 1 || len(dropped) == 0 && one == "a/#" && other != one && other[0] == 'a' {
				t.Fatal(one, other, dropped)
			}
			for topic := range strings.FieldsSeq("a x a/b a/x x/b x/x a/b/c a/x/c a/b/x a/b/c/d $s $s/b $s/x") {
				if len(dropped) == 1 && dropped[0].filter == one &&
					connector.TopicMatches(one, topic) && !connector.TopicMatches(other, topic) {
					t.Fatal(other, "does not bring", topic, "for", one)
				}
			}
		}
	}
}

func TestABrokerSaysWhetherItTakesIDs(t *testing.T) {
	t.Parallel()
	for properties, want := range map[string]bool{"": true, "\x22\x00\x0a\x29\x01": true, "\x12\x00\x01\x29\x29\x00": false} {
		packet, err := parsePacket5(packets.Connack<<4, append([]byte{0, 0, byte(len(properties))}, properties...))
		if err != nil || packet.(*welcome5).takesIDs != want {
			t.Errorf("%q gives %v, %v", properties, packet, err)
		}
	}
}

func TestAGroupFallsBackToVersion3AndARefusedFilterStopsNoOther(t *testing.T) {
	p, topics := newPuppet(t), NewTopics()
	topics.Add("secret/#", 1, true)
	source := OpenShared(p.place, topics, connector.Resume{Pipeline: "p"}, "k")
	defer source.Close() //nolint:errcheck // It was only read.
	p.acceptOnlyVersion3()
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
	f.Add(byte(0x20), []byte{1, 0, 5, receiveMaximum, 0, 9, idsAvailable, 0})
	f.Add(byte(0x90), []byte{0, 1, 0, 1})
	f.Fuzz(func(t *testing.T, first byte, body []byte) {
		packet, err := parsePacket5(first, body)
		if message, ok := packet.(*identified); ok && err == nil && !bytes.HasSuffix(body, message.Payload) {
			t.Fatal(message)
		}
	})
}
