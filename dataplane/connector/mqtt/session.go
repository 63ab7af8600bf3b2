// Package mqtt publishes over MQTT 3.1.1, and subscribes over version 5 where a broker has that.
//
// It uses Paho's packets and not its client, because it has to decide itself when a message is acknowledged or sent again.
package mqtt

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
	"golang.org/x/sync/semaphore"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

const (
	// keepAlive is what the broker is promised. Pings go three times as often, and a broker that is silent for it is gone.
	keepAlive = 30 * time.Second
	// answerTimeout bounds the wait for the broker to take a connection, a subscription or a message.
	answerTimeout = 10 * time.Second
	leaveTimeout  = 300 * time.Millisecond
	// inboxPackets is how many may wait for their reader.
	inboxPackets = 256
	// clientIDBytes is the length that every broker must take.
	clientIDBytes = 23
)

// clientID is the user's, or one that is the same in every attempt of a pipeline that takes checkpoints, or else a random one.
func clientID(place *pipeline.MQTT, resume connector.Resume, key string) string {
	if place.ClientID != "" {
		return place.ClientID
	}
	word := rand.Text()
	if resume.Pipeline != "" {
		sum := sha256.Sum256([]byte(resume.Pipeline + "/" + key))
		word = base32.StdEncoding.EncodeToString(sum[:])
	}
	return ("tsalps" + word)[:clientIDBytes]
}

// session is one connection to a broker.
type session struct {
	conn net.Conn
	// level is that of the protocol.
	level byte
	// resumed says that the broker had kept the client's subscription and messages, and takesIDs that subscriptions may have ids.
	resumed, takesIDs bool
	// inbox has all packets but the answers to pings. It is closed when the connection ends, after failure is set.
	inbox   chan packets.ControlPacket
	failure error
	end     context.CancelFunc
	// room is what the messages in the inbox leave of waitingBytes.
	room *semaphore.Weighted

	writing sync.Mutex
	writer  *bufio.Writer
}

// connect tries each of the broker's hosts. The broker keeps a session that is not clean while the client is away.
func connect(ctx context.Context, place *pipeline.MQTT, id string, level byte, clean bool) (s *session, err error) {
	hello := &packets.ConnectPacket{
		FixedHeader: headOf(packets.Connect), ProtocolName: "MQTT", ProtocolVersion: level,
		ClientIdentifier: id, CleanSession: clean, Keepalive: uint16(keepAlive.Seconds()),
		UsernameFlag: place.User.IsSet(), PasswordFlag: place.Password.IsSet(),
	}
	user, password, err := connector.Credentials(&place.Broker)
	if err != nil {
		return nil, err
	}
	hello.Username, hello.Password = user, []byte(password)
	for _, host := range place.Hosts {
		var conn net.Conn
		if conn, err = connector.DialBroker(ctx, &place.Broker, host); err != nil {
			continue
		}
		s = newSession(conn, level)
		if err = s.greet(ctx, hello); err == nil {
			return s, nil
		}
		s.end()
	}
	return nil, err
}

func newSession(conn net.Conn, level byte) *session {
	open, end := context.WithCancel(context.Background())
	context.AfterFunc(open, func() { _ = conn.Close() }) // What was written has been flushed, or is not wanted.
	s := &session{
		conn: conn, level: level, inbox: make(chan packets.ControlPacket, inboxPackets), end: end, writer: bufio.NewWriter(conn),
		room: semaphore.NewWeighted(waitingBytes),
	}
	go func() {
		defer close(s.inbox)
		defer end()
		if s.failure = s.listen(open); errors.Is(s.failure, io.EOF) {
			s.failure = errors.New("the broker hung up; it does so when it stops, wants TLS, gives this client id to another, " +
				`or gets a message that it forbids or finds too large (see "max_bytes")`)
		}
	}()
	go func() {
		for sleep.For(open, keepAlive/3) == nil && s.send(packets.NewControlPacket(packets.Pingreq)) == nil {
			s.flush()
		}
	}()
	return s
}

func (s *session) listen(open context.Context) error {
	for reader := bufio.NewReaderSize(patient{s.conn}, 64<<10); ; {
		packet, err := s.read(reader)
		if err != nil {
			return err
		}
		if s.room.Acquire(open, payloadBytes(packet)) != nil {
			return net.ErrClosed
		}
		if _, isPong := packet.(*packets.PingrespPacket); !isPong {
			select {
			case s.inbox <- packet:
			case <-open.Done():
				return net.ErrClosed
			}
		}
	}
}

// payloadBytes is how much of waitingBytes a packet takes. One that is larger waits alone.
func payloadBytes(packet packets.ControlPacket) int64 {
	switch message := packet.(type) {
	case *packets.PublishPacket:
		return min(int64(len(message.Payload)), waitingBytes)
	case *identified:
		return payloadBytes(&message.PublishPacket)
	default:
		return 0
	}
}

func (s *session) read(from *bufio.Reader) (packets.ControlPacket, error) {
	if s.level == level5 {
		return readPacket5(from)
	}
	return packets.ReadPacket(from)
}

// patient gives each read a deadline of its own, so neither a long message nor a full inbox passes for a dead broker.
type patient struct{ net.Conn }

func (p patient) Read(buffer []byte) (int, error) {
	if err := p.SetReadDeadline(time.Now().Add(keepAlive)); err != nil {
		return 0, err
	}
	return p.Conn.Read(buffer)
}

func (s *session) greet(ctx context.Context, hello *packets.ConnectPacket) error {
	packet, err := helloOf(hello)
	if err == nil {
		err = s.send(packet)
	}
	if err != nil {
		return err
	}
	answer, err := s.receive(ctx)
	if err != nil {
		return err
	}
	welcome, ok := answer.(*packets.ConnackPacket)
	if modern, is5 := answer.(*welcome5); is5 {
		welcome, ok, s.takesIDs = &modern.ConnackPacket, true, modern.takesIDs
	}
	switch {
	case !ok:
		return errors.New("it does not speak MQTT")
	case welcome.ReturnCode == packets.ErrRefusedBadUsernameOrPassword || welcome.ReturnCode == packets.ErrRefusedNotAuthorised:
		return errors.New("it refuses the user or the password")
	case welcome.ReturnCode != packets.Accepted:
		return fmt.Errorf("it refuses the connection with code %d: %s",
			welcome.ReturnCode, packets.ConnackReturnCodes[welcome.ReturnCode])
	}
	s.resumed = welcome.SessionPresent
	return nil
}

func headOf(kind byte) packets.FixedHeader { return packets.FixedHeader{MessageType: kind} }

// outgoing is a packet of either version.
type outgoing interface{ Write(to io.Writer) error }

// send buffers a packet.
func (s *session) send(packet outgoing) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return packet.Write(s.writer)
}

// flush reports whether the connection took what was buffered. If not it ends the session, which the inbox then shows.
func (s *session) flush() bool {
	s.writing.Lock()
	defer s.writing.Unlock()
	err := s.writer.Flush()
	if err != nil {
		s.end()
	}
	return err == nil
}

// receive returns the next packet. If it has to wait for that, it flushes first.
func (s *session) receive(ctx context.Context) (packets.ControlPacket, error) {
	var timeout <-chan time.Time
	if len(s.inbox) == 0 {
		s.flush()
		timeout = time.After(answerTimeout)
	}
	select {
	case packet, open := <-s.inbox:
		if !open {
			return nil, s.failure
		}
		return packet, nil
	case <-timeout:
		return nil, fmt.Errorf("it has not answered for %v", answerTimeout)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// leave says goodbye, and gives the broker a moment to take what was sent before it and hang up.
func (s *session) leave() {
	defer s.end()
	defer time.AfterFunc(leaveTimeout, s.end).Stop()
	if s.send(packets.NewControlPacket(packets.Disconnect)) == nil {
		s.flush()
	}
	for packet := range s.inbox { // What still comes was not acknowledged, so the broker keeps it.
		s.room.Release(payloadBytes(packet))
	}
}

func explain(place *pipeline.MQTT, trouble connector.Trouble) connector.Trouble {
	if trouble.Cause != nil {
		trouble.Cause = fmt.Errorf("the MQTT broker at %s: %w", strings.Join(place.Hosts, ","), trouble.Cause)
	}
	return trouble
}
