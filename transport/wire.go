package transport

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"time"
)

const (
	callProtocol    = "tsalps-call/1"
	maxMessageBytes = 64 << 20
	headerBytes     = 4 + 8 + 2
	// Each end speaks every heartbeat, so that a dead path is given up long before TCP would.
	heartbeat    = 3 * time.Second
	silenceLimit = 5 * heartbeat
)

// frame is a request or an answer. On the wire, in little-endian order:
//
//	body length (4) | id (8) | text length (2) | text | body
//
// An id of 0 is a heartbeat.
type frame struct {
	id uint64
	// text is the procedure of a request, or the error of an answer.
	text string
	body []byte
}

// write leaves any error in out, for Flush to report.
func (f frame) write(out *bufio.Writer) {
	text := f.text[:min(len(f.text), 1<<16-1)]
	header := binary.LittleEndian.AppendUint32(out.AvailableBuffer(), uint32(len(f.body)))
	header = binary.LittleEndian.AppendUint64(header, f.id)
	header = binary.LittleEndian.AppendUint16(header, uint16(len(text)))
	_, _ = out.Write(append(header, text...))
	_, _ = out.Write(f.body)
}

func readFrame(in io.Reader) (frame, error) {
	var header [headerBytes]byte
	if _, err := io.ReadFull(in, header[:]); err != nil {
		return frame{}, err
	}
	bodyBytes, textBytes := binary.LittleEndian.Uint32(header[:]), uint32(binary.LittleEndian.Uint16(header[12:]))
	if bodyBytes > maxMessageBytes {
		return frame{}, fmt.Errorf("a message of %d bytes is over the limit of %d", bodyBytes, maxMessageBytes)
	}
	rest := make([]byte, textBytes+bodyBytes)
	_, err := io.ReadFull(in, rest)
	return frame{binary.LittleEndian.Uint64(header[4:]), string(rest[:textBytes]), rest[textBytes:]}, err
}

// wire is either end of a connection for calls. Only its own goroutine writes, so no sender is ever stuck in a socket.
type wire struct {
	outbox chan frame
	// life ends with the connection, and its cause says why.
	life context.Context
	end  context.CancelCauseFunc
}

func newWire(parent context.Context) wire {
	life, end := context.WithCancelCause(parent)
	return wire{make(chan frame), life, end}
}

// run carries frames over conn until it fails. receive must not block.
func (w wire) run(conn net.Conn, receive func(frame)) {
	go w.transmit(conn)
	in := bufio.NewReader(impatient{conn})
	for {
		f, err := readFrame(in)
		if err != nil {
			w.end(err)
			_ = conn.Close()
			return
		}
		if f.id != 0 {
			receive(f)
		}
	}
}

func (w wire) transmit(conn net.Conn) {
	out := bufio.NewWriter(conn)
	beats := time.NewTicker(heartbeat)
	defer beats.Stop()
	for {
		var f frame
		select {
		case f = <-w.outbox:
		case <-beats.C:
		case <-w.life.Done():
			_ = conn.Close()
			return
		}
		f.write(out)
		if err := out.Flush(); err != nil {
			w.end(err)
		}
	}
}

// impatient fails a read that hears nothing for the silenceLimit.
type impatient struct{ conn net.Conn }

func (i impatient) Read(p []byte) (int, error) {
	if err := i.conn.SetReadDeadline(time.Now().Add(silenceLimit)); err != nil {
		return 0, err
	}
	return i.conn.Read(p)
}
