package density

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"

	"github.com/tsalps/tsalps/experiments/rig"
)

// The names of the feeds.
const (
	fileFeed   = "file"
	brokerFeed = "mqtt"
)

// feed is the way by which messages reach the rules, and by which their rows come back.
type feed struct {
	// input takes what frame makes of messages. One write never mixes with another.
	input io.Writer
	frame func(framed []byte, device string, message []byte) []byte
	// read and write are the settings of those steps, for the device ${DEVICE}.
	read, write string
	// ownClocks says that a rule hears only its own device, so that only that moves its event time.
	ownClocks bool
}

// openFeed returns one that passes each row to hear, until ctx ends.
func openFeed(ctx context.Context, name string, site *rig.Rig, hear func(row []byte)) (*feed, error) {
	if name == brokerFeed {
		return openBroker(ctx, site, hear)
	}
	return openFile(ctx, site.Dir, hear)
}

// openFile has the rules follow one file, and write to one socket.
func openFile(ctx context.Context, dir string, hear func(row []byte)) (*feed, error) {
	const name = "readings.jsonl"
	input, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		return nil, err
	}
	closeWith(ctx, input)
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	closeWith(ctx, listener)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go hearLines(conn, hear)
		}
	}()
	return &feed{
		input: input, read: "url: " + name + ", follow: true", write: fmt.Sprintf(`url: "tcp://%s"`, listener.Addr()),
		frame: func(framed []byte, _ string, message []byte) []byte { return append(append(framed, message...), '\n') },
	}, nil
}

// hearLines passes over a last line that a kill has cut short.
func hearLines(conn net.Conn, hear func(row []byte)) {
	defer conn.Close() //nolint:errcheck // It is only read.
	lines := bufio.NewReader(conn)
	for line, err := lines.ReadSlice('\n'); err == nil; line, err = lines.ReadSlice('\n') {
		hear(line[:len(line)-1])
	}
}

func closeWith(ctx context.Context, closer io.Closer) {
	context.AfterFunc(ctx, func() { _ = closer.Close() }) // All that was to be measured has been.
}
