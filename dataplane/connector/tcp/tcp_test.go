package tcp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/brokertest"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
)

const anyPort = "127.0.0.1:0"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", anyPort)
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func dial(t *testing.T, p *peers) *net.TCPConn {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", p.listener.Addr().String())
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn.(*net.TCPConn)
}

func open(t *testing.T, endpoint pipeline.Endpoint) *source {
	t.Helper()
	opened, err := Open(&pipeline.Read{Connector: &endpoint})
	must(t, err)
	t.Cleanup(func() { must(t, opened.Close()) })
	return opened.(*source)
}

func next(t *testing.T, s *source) connector.Chunk {
	t.Helper()
	for {
		chunk, err := s.Read(t.Context(), make([]byte, 100))
		if must(t, err); len(chunk.Text) > 0 {
			return chunk
		}
	}
}

func send(t *testing.T, conn net.Conn, text string) {
	t.Helper()
	if _, err := io.WriteString(conn, text); err != nil {
		t.Error(err)
	}
}

func TestClientsNeverMixTheirLines(t *testing.T) {
	const clients, lines = 8, 200
	s := open(t, pipeline.Endpoint{Address: anyPort, Listen: true})
	var senders sync.WaitGroup
	defer senders.Wait()
	for client := range clients {
		conn := dial(t, s.peers)
		senders.Go(func() {
			for line := range lines {
				send(t, conn, fmt.Sprint(client, " "))
				send(t, conn, fmt.Sprintln(line+1))
			}
		})
	}
	seen := map[string]int64{}
	for total := 0; total < clients*lines; {
		chunk := next(t, s)
		for line := range strings.Lines(string(chunk.Text)) {
			client, number, _ := strings.Cut(line, " ")
			if seen[client]++; number != fmt.Sprintln(seen[client]) || chunk.FirstLine != seen[client] {
				t.Fatalf("got %q as line %d, want number %d", line, chunk.FirstLine, seen[client])
			}
			total, chunk.FirstLine = total+1, chunk.FirstLine+1
		}
	}
}

func TestLongLinesTakeTurnsAndHoldUpNoShortOne(t *testing.T) {
	s := open(t, pipeline.Endpoint{Address: anyPort, Listen: true})
	long, finish := strings.Repeat("x", 3*longLineBytes), make(chan struct{})
	var senders sync.WaitGroup
	defer senders.Wait()
	for range 2 * mostLongLines {
		conn := dial(t, s.peers)
		senders.Go(func() {
			send(t, conn, long)
			<-finish
			send(t, conn, "\n")
		})
	}
	brokertest.Await(t, "all turns are taken", func() bool { return len(s.longLines) == mostLongLines })
	send(t, dial(t, s.peers), "short\n")
	if got := string(next(t, s).Text); got != "short\n" {
		t.Errorf("got %.20q", got)
	}
	close(finish)
	for range 2 * mostLongLines {
		if got := string(next(t, s).Text); got != long+"\n" {
			t.Errorf("got %d bytes", len(got))
		}
	}
	brokertest.Await(t, "all turns are given up", func() bool { return len(s.longLines) == 0 })
}

func TestAClientPastTheLimitIsWarnedOfAndWaitsItsTurn(t *testing.T) {
	s := open(t, pipeline.Endpoint{Address: anyPort, Listen: true})
	first := dial(t, s.peers)
	for range maxClients - 1 {
		conn := dial(t, s.peers)
		send(t, conn, "in\n")
		next(t, s)
	}
	send(t, dial(t, s.peers), "waited\n")
	brokertest.Await(t, "it warns", func() bool { return len(s.Warnings()) == 1 })
	brokertest.Check(t, first.Close())
	if got := string(next(t, s).Text); got != "waited\n" {
		t.Errorf("got %q", got)
	}
}

func TestSourceRedialsAndEndsLastLines(t *testing.T) {
	server := listen(t)
	s := open(t, pipeline.Endpoint{Address: server.Addr().String()})
	for _, text := range []string{"a", "", "b"} {
		conn, err := server.Accept()
		must(t, err)
		send(t, conn, text)
		must(t, conn.Close())
		if text == "" {
			continue
		}
		if chunk := next(t, s); string(chunk.Text) != text+"\n" || chunk.Unreadable != "" {
			t.Fatalf("got %+v", chunk)
		}
	}
}

func TestAStoppedSourceGivesWhatHadReachedIt(t *testing.T) {
	s := open(t, pipeline.Endpoint{Address: anyPort, Listen: true})
	conn := dial(t, s.peers)
	send(t, conn, "first\n")
	next(t, s)
	send(t, conn, strings.Repeat("line\n", 1000)+"unfinis")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	whole, rejected := 0, ""
	for {
		chunk, err := s.Read(ctx, make([]byte, 100))
		if errors.Is(err, context.Canceled) {
			break
		}
		if must(t, err); chunk.Unreadable == "" {
			whole += chunk.Lines
		} else {
			rejected += string(chunk.Text)
		}
	}
	if whole != 1000 || rejected != "unfinis\n" {
		t.Fatalf("got %d lines and rejected %q", whole, rejected)
	}
}

// stopInOrder returns how many whole lines the source gives from now on.
func stopInOrder(t *testing.T, s *source) (lines int) {
	t.Helper()
	ctx, stop := context.WithCancelCause(t.Context())
	stop(connector.ErrOrderlyStop)
	for {
		chunk, err := s.Read(ctx, make([]byte, 4096))
		if errors.Is(err, context.Canceled) {
			return lines
		}
		if must(t, err); chunk.Unreadable == "" {
			lines += chunk.Lines
		}
	}
}

// onSomeTry is for what the source gives only a moment, which a busy machine may take from any one try.
func onSomeTry(t *testing.T, holds func(*testing.T) bool) {
	t.Helper()
	for range 5 {
		if holds(t) {
			return
		}
	}
	t.Fatal("no try succeeded")
}

func TestAnOrderlyStopTakesTheLastLineOfAPeerThatSeesTheEnd(t *testing.T) {
	onSomeTry(t, takesLastLine)
}

func takesLastLine(t *testing.T) bool {
	t.Helper()
	s := open(t, pipeline.Endpoint{Address: anyPort, Listen: true})
	conn := dial(t, s.peers)
	send(t, conn, "first\nunfin")
	next(t, s)
	var sender sync.WaitGroup
	defer sender.Wait()
	sender.Go(func() {
		_, _ = conn.Read(make([]byte, 1))
		_, _ = io.WriteString(conn, "ished\n")
		_ = conn.Close()
	})
	return stopInOrder(t, s) == 1
}

func TestAnOrderlyStopEndsThoughAPeerSendsOn(t *testing.T) {
	s := open(t, pipeline.Endpoint{Address: anyPort, Listen: true})
	conn := dial(t, s.peers)
	var sender sync.WaitGroup
	defer sender.Wait()
	sender.Go(func() {
		for err := error(nil); err == nil; time.Sleep(time.Millisecond) {
			_, err = io.WriteString(conn, "line\n")
		}
	})
	next(t, s)
	if stopInOrder(t, s) == 0 {
		t.Fatal("nothing came after the stop")
	}
}

func TestClientsThatWaitToBeAcceptedAreTaken(t *testing.T) { onSomeTry(t, takesWaitingClient) }

func takesWaitingClient(t *testing.T) bool {
	t.Helper()
	p, err := findPeers(t.Context(), pipeline.Endpoint{Address: anyPort, Listen: true})
	must(t, err)
	client := dial(t, p)
	send(t, client, "sent and gone\n")
	must(t, client.Close())
	waiting := p.takeWaiting(maxClients)
	if len(waiting) != 1 {
		return false
	}
	got, err := io.ReadAll(waiting[0])
	must(t, errors.Join(err, waiting[0].Close()))
	return string(got) == "sent and gone\n"
}

func TestALineOverTheLimitIsRejectedInPieces(t *testing.T) {
	s := open(t, pipeline.Endpoint{Address: anyPort, Listen: true})
	conn := dial(t, s.peers)
	var sender sync.WaitGroup
	defer sender.Wait()
	sender.Go(func() { send(t, conn, strings.Repeat("x", connector.MaxLineBytes+1)+"\nafter\n") })
	rejected, chunk := 0, next(t, s)
	for ; chunk.Unreadable != ""; chunk = next(t, s) {
		rejected += len(chunk.Text)
	}
	if rejected != connector.MaxLineBytes+2 || string(chunk.Text) != "after\n" || chunk.FirstLine != 2 {
		t.Fatalf("rejected %d bytes, and then got %+v", rejected, chunk)
	}
}

func TestSinkLosesNothingToAPeerThatHasLeft(t *testing.T) {
	created, err := Create(t.Context(), pipeline.Endpoint{Address: anyPort, Listen: true}, format.Envelope{})
	must(t, err)
	s := created.(*sink)
	defer s.Abort()
	deliver := func(conn net.Conn, line string) {
		t.Helper()
		must(t, s.Write([]byte(line)))
		if got, err := bufio.NewReader(conn).ReadString('\n'); got != line {
			t.Fatalf("got %q, %v, want %q", got, err, line)
		}
	}
	hangUp := func(hang func() error) {
		t.Helper()
		for must(t, hang()); !s.peer.doubtful.Load(); {
			time.Sleep(time.Millisecond)
		}
	}
	first := dial(t, s.peers)
	deliver(first, "a\n")
	hangUp(first.Close)
	second := dial(t, s.peers)
	deliver(second, "b\n")
	hangUp(second.CloseWrite) // It has nothing to say, but still reads.
	deliver(second, "c\n")
}

func TestAWaitingSinkCanBeCancelled(t *testing.T) {
	deaf := listen(t)
	for _, endpoint := range []pipeline.Endpoint{{Address: anyPort, Listen: true}, {Address: deaf.Addr().String()}} {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		s, err := Create(ctx, endpoint, format.Envelope{})
		for must(t, err); err == nil; {
			err = s.Write(make([]byte, 1<<20))
		}
		cancel()
		if s.Abort(); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%v: got %v", endpoint, err)
		}
	}
}

func TestAPortInUseIsAnError(t *testing.T) {
	_, err := Open(&pipeline.Read{Connector: &pipeline.Endpoint{Address: listen(t).Addr().String(), Listen: true}})
	if err == nil || !strings.Contains(err.Error(), "address already in use") {
		t.Fatalf("got %v", err)
	}
}

func TestAPeerThatIsNotThereIsATrouble(t *testing.T) {
	listener := listen(t)
	endpoint := pipeline.Endpoint{Address: listener.Addr().String()}
	must(t, listener.Close())
	ctx, cancel := context.WithCancel(t.Context())
	output, err := Create(ctx, endpoint, format.Envelope{})
	must(t, err)
	var writing sync.WaitGroup
	defer writing.Wait()
	defer cancel()
	writing.Go(func() { _ = output.Write([]byte("line\n")) })
	for _, end := range []any{open(t, endpoint), output} {
		for deadline := time.Now().Add(time.Minute); connector.TroubleOf(end).Cause == nil; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%T has no trouble", end)
			}
		}
	}
}
