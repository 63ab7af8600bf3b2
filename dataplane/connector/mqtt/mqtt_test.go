package mqtt

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/brokertest"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// puppet is a broker that does, packet by packet, what its test says.
type puppet struct {
	t        *testing.T
	listener net.Listener
	conn     net.Conn
	place    *pipeline.MQTT
}

func newPuppet(t *testing.T) *puppet {
	t.Helper()
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	brokertest.Check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return &puppet{t: t, listener: listener, place: placeAt(listener.Addr().String(), "a/#")}
}

func placeAt(address, topic string) *pipeline.MQTT {
	envelope := &pipeline.Envelope{Topic: pipeline.FieldTemplate{Texts: []string{topic}}}
	return &pipeline.MQTT{Broker: pipeline.Broker{Hosts: []string{address}, Envelope: envelope}, QoS: 1, Filter: topic}
}

// accept hangs up on the last client, and answers the next.
func (p *puppet) accept(code byte, resumed bool) *packets.ConnectPacket {
	p.t.Helper()
	if p.conn != nil {
		_ = p.conn.Close()
	}
	conn, err := p.listener.Accept()
	brokertest.Check(p.t, err)
	p.t.Cleanup(func() { _ = conn.Close() })
	p.conn = conn
	hello := next[*packets.ConnectPacket](p)
	p.send(&packets.ConnackPacket{FixedHeader: headOf(packets.Connack), ReturnCode: code, SessionPresent: resumed})
	return hello
}

func (p *puppet) grant(code byte) {
	p.t.Helper()
	id := next[*packets.SubscribePacket](p).MessageID
	p.send(&packets.SubackPacket{FixedHeader: headOf(packets.Suback), MessageID: id, ReturnCodes: []byte{code}})
}

func (p *puppet) send(packet packets.ControlPacket) {
	p.t.Helper()
	brokertest.Check(p.t, packet.Write(p.conn))
}

func (p *puppet) publish(id uint16, value string, retained bool) {
	p.t.Helper()
	p.send(&packets.PublishPacket{
		FixedHeader: packets.FixedHeader{MessageType: packets.Publish, Qos: 1, Retain: retained},
		MessageID:   id, TopicName: "a/b", Payload: []byte(value),
	})
}

func next[P packets.ControlPacket](p *puppet) P {
	p.t.Helper()
	for {
		brokertest.Check(p.t, p.conn.SetReadDeadline(time.Now().Add(time.Minute)))
		packet, err := packets.ReadPacket(p.conn)
		brokertest.Check(p.t, err)
		if _, isPing := packet.(*packets.PingreqPacket); !isPing {
			return packet.(P)
		}
	}
}

// collect reads so many messages, and no further.
func collect(t *testing.T, source connector.Source, count int) (values []string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); len(values) < count; {
		chunk, err := source.Read(t.Context(), make([]byte, 256))
		if err != nil || time.Now().After(deadline) {
			t.Fatal(err, len(values), connector.TroubleOf(source))
		}
		for message := range connector.Messages(chunk.Text) {
			values = append(values, string(message.Address)+" "+string(message.Value))
		}
	}
	return values
}

func expectTrouble(t *testing.T, end any, part string) {
	t.Helper()
	brokertest.Await(t, "the trouble says "+part, func() bool {
		return strings.Contains(fmt.Sprint(connector.TroubleOf(end).Cause), part)
	})
}

func run(values ...string) (messages []byte) {
	for _, value := range values {
		messages = (&connector.Message{Value: []byte(value), Time: record.NoTime}).Append(messages)
	}
	return messages
}

func flush(sink connector.Sink) error {
	_, err := sink.Seal()
	return errors.Join(err, sink.Commit())
}

func TestAMessageIsAcknowledgedOnlyAtTheReadAfterItsOwn(t *testing.T) {
	p := newPuppet(t)
	source := OpenVersion3(p.place, connector.Resume{Pipeline: "p"}, "k")
	p.accept(packets.Accepted, false)
	p.grant(1)
	p.publish(1, "spooled", false)
	collect(t, source, 1)
	p.publish(2, "lost before it was spooled", false)
	collect(t, source, 1)
	brokertest.Check(t, source.Close())
	if id := next[*packets.PubackPacket](p).MessageID; id != 1 {
		t.Fatal(id)
	}
	next[*packets.DisconnectPacket](p)
}

func TestASourceComesBackAsTheSameClientAndSubscribesAgain(t *testing.T) {
	p := newPuppet(t)
	source := OpenVersion3(p.place, connector.Resume{Pipeline: "p", Attempt: 1}, "k")
	defer source.Close() //nolint:errcheck // It was only read.
	first := p.accept(packets.ErrRefusedNotAuthorised, false)
	expectTrouble(t, source, "refuses the user or the password")
	p.accept(packets.Accepted, false)
	source.Release(nil)
	p.grant(subscriptionRefused)
	expectTrouble(t, source, `refuses the subscription to "a/#"`)
	p.accept(packets.Accepted, false)
	p.grant(1)
	p.publish(1, "retained", true)
	got := collect(t, source, 1)

	source.Release(nil)
	last := p.accept(packets.Accepted, true)
	expectTrouble(t, source, "the last message came")
	p.grant(1)
	p.publish(2, "retained", true)
	p.publish(3, "new", false)
	if got = append(got, collect(t, source, 1)...); !slices.Equal(got, []string{"a/b retained", "a/b new"}) {
		t.Fatal(got)
	}
	laterAttempt := clientID(p.place, connector.Resume{Pipeline: "p", Attempt: 2}, "k")
	otherStep := clientID(p.place, connector.Resume{Pipeline: "p"}, "l")
	if id := first.ClientIdentifier; id != last.ClientIdentifier || id != laterAttempt || id == otherStep || last.CleanSession {
		t.Fatal(first, last, laterAttempt, otherStep)
	}
}

func TestWhatAnEarlierSubscriptionBringsIsUnreadableAlone(t *testing.T) {
	p := newPuppet(t)
	p.place.ClientID, p.place.Filter = "own", "$share/team/a/+"
	source := OpenVersion3(p.place, connector.Resume{}, "k")
	defer source.Close() //nolint:errcheck // It was only read.
	p.accept(packets.Accepted, true)
	p.grant(1)
	topics := []string{"a/1", "old/2", "a/3"}
	for _, topic := range topics {
		p.send(&packets.PublishPacket{FixedHeader: headOf(packets.Publish), TopicName: topic, Payload: []byte("x")})
	}
	for len(topics) > 0 {
		chunk, err := source.Read(t.Context(), make([]byte, 4096, 4096+record.Padding))
		brokertest.Check(t, err)
		for message := range connector.Messages(chunk.Text) {
			if string(message.Address) != topics[0] || strings.Contains(chunk.Unreadable, "client_id") != (topics[0] == "old/2") {
				t.Fatalf("%s came for %s, and is unreadable for %q", message.Address, topics[0], chunk.Unreadable)
			}
			topics = topics[1:]
		}
	}
}

func TestAnEvictedSourceComesBackOnlyAfterACheckpoint(t *testing.T) {
	p := newPuppet(t)
	opened := OpenVersion3(p.place, connector.Resume{Pipeline: "p"}, "k")
	defer opened.Close() //nolint:errcheck // It was only read.
	p.accept(packets.Accepted, false)
	p.grant(1)
	opened.(*source).renewed.Store(new(time.Now().Add(-claimTime)))
	brokertest.Check(t, p.conn.Close())
	expectTrouble(t, opened, "waiting for a checkpoint")

	opened.Release(nil)
	// Until then it only looked whether the broker is there.
	for greeted := false; !greeted; {
		conn, err := p.listener.Accept()
		brokertest.Check(t, err)
		_, err = packets.ReadPacket(conn)
		greeted = err == nil
		brokertest.Check(t, conn.Close())
		opened.Release(nil)
	}
}

func TestLargeMessagesWaitWithTheBrokerWhileNobodyTakesThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broker, client := net.Pipe()
		s := newSession(client, level3)
		defer s.end()
		go func() {
			message := packets.PublishPacket{FixedHeader: headOf(packets.Publish), TopicName: "a", Payload: make([]byte, waitingBytes/2)}
			for range 5 {
				_ = message.Write(broker) // It ends with the session.
			}
		}()
		if synctest.Wait(); len(s.inbox) != 2 {
			t.Errorf("%d are in the inbox", len(s.inbox))
		}
	})
}

func TestAMessageOverTheLimitIsUnreadableAlone(t *testing.T) {
	p := newPuppet(t)
	source := OpenVersion3(p.place, connector.Resume{Pipeline: "p"}, "k")
	defer source.Close() //nolint:errcheck // It was only read.
	p.accept(packets.Accepted, false)
	p.grant(1)
	for id, size := range []int{1, connector.MaxLineBytes + 1, 1000, 1} {
		p.publish(uint16(id+1), strings.Repeat("x", size), false)
	}
	var got []string
	for len(got) < 4 {
		chunk, err := source.Read(t.Context(), make([]byte, 256))
		brokertest.Check(t, err)
		for message := range connector.Messages(chunk.Text) {
			got = append(got, fmt.Sprint(len(message.Value), chunk.Unreadable != ""))
		}
	}
	if fmt.Sprint(got) != "[1 false 16777217 true 1000 false 1 false]" {
		t.Fatal(got)
	}
}

func TestASinkSendsAgainWhatWasNotAcknowledged(t *testing.T) {
	p := newPuppet(t)
	sink := Create(t.Context(), p.place)
	defer sink.Abort()
	brokertest.Check(t, sink.Write(run("a", "b", "c")))
	var got []string
	for _, session := range []struct{ taken, acknowledged int }{{3, 1}, {2, 2}} {
		p.accept(packets.Accepted, false)
		for i := range session.taken {
			packet := next[*packets.PublishPacket](p)
			if got = append(got, string(packet.Payload)); i < session.acknowledged {
				p.send(&packets.PubackPacket{FixedHeader: headOf(packets.Puback), MessageID: packet.MessageID})
			}
		}
	}
	if err := flush(sink); err != nil || strings.Join(got, "") != "abcbc" {
		t.Fatal(got, err)
	}
}

func TestASinkWhoseBrokerIsDownEndsWithItsJob(t *testing.T) {
	p := newPuppet(t)
	brokertest.Check(t, p.listener.Close())
	brokertest.Reserve(t, p.place.Hosts[0])
	ctx, end := context.WithCancel(t.Context())
	sink := Create(ctx, p.place)
	defer sink.Abort()
	brokertest.Check(t, sink.Write(run("a")))
	expectTrouble(t, sink, "connection refused")
	if end(); !errors.Is(flush(sink), context.Canceled) {
		t.Fatal("it claims to have delivered")
	}
}

func TestARetainedMessageThatWasNeverAcknowledgedIsRead(t *testing.T) {
	p := newPuppet(t)
	source := OpenVersion3(p.place, connector.Resume{Pipeline: "p"}, "k")
	t.Cleanup(func() { _ = source.Close() })
	p.accept(packets.Accepted, true)
	p.send(&packets.PublishPacket{
		FixedHeader: packets.FixedHeader{MessageType: packets.Publish, Qos: 1, Retain: true, Dup: true},
		MessageID:   1, TopicName: "a/b", Payload: []byte("owed"),
	})
	p.grant(1)
	p.publish(2, "owed", true)
	p.publish(3, "new", false)
	if got := collect(t, source, 2); !slices.Equal(got, []string{"a/b owed", "a/b new"}) {
		t.Fatal(got)
	}
}
