package depot

import (
	"encoding/binary"
	"iter"

	"github.com/tsalps/tsalps/dataplane/connector"
)

// headBytes is the size of a frame's member (8), write (2), number of rows (4) and size of those (4), all little-endian.
const headBytes = 18

// frame is rows from one write of one member. Frames follow each other in runs and in pages.
type frame struct {
	member      uint64
	write, rows int
	text        []byte
}

// AppendRows adds to a run the rows that encode appends and counts, for a member's write of this index.
func AppendRows(run []byte, member uint64, write int, encode func(run []byte) ([]byte, int)) ([]byte, int) {
	start := len(run)
	run, rows := encode(append(run, make([]byte, headBytes)...))
	if rows == 0 {
		return run[:start], 0
	}
	head := run[start:]
	binary.LittleEndian.PutUint64(head, member)
	binary.LittleEndian.PutUint16(head[8:], uint16(write))
	binary.LittleEndian.PutUint32(head[10:], uint32(rows))
	binary.LittleEndian.PutUint32(head[14:], uint32(len(head)-headBytes))
	return run, rows
}

// append adds the frame to a run. Unless topic is empty its rows are messages, and get that address.
func (f frame) append(run []byte, topic string) []byte {
	run, _ = AppendRows(run, f.member, f.write, func(run []byte) ([]byte, int) {
		if topic == "" {
			return append(run, f.text...), f.rows
		}
		address := []byte(topic)
		for message := range connector.Messages(f.text) {
			message.Address = address
			run = message.Append(run)
		}
		return run, f.rows
	})
	return run
}

// isWhole reports whether a run ends where a frame does.
func isWhole(run []byte) bool {
	end := 0
	for end+headBytes <= len(run) {
		end += headBytes + int(binary.LittleEndian.Uint32(run[end+14:]))
	}
	return end == len(run)
}

func frames(run []byte) iter.Seq[frame] {
	return func(yield func(frame) bool) {
		for len(run) > 0 {
			end := headBytes + int(binary.LittleEndian.Uint32(run[14:]))
			if !yield(frame{
				member: binary.LittleEndian.Uint64(run), write: int(binary.LittleEndian.Uint16(run[8:])),
				rows: int(binary.LittleEndian.Uint32(run[10:])), text: run[headBytes:end],
			}) {
				return
			}
			run = run[end:]
		}
	}
}
