package spool

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
)

// maxFrameBytes is above any chunk, and bounds what a damaged length can ask for.
const maxFrameBytes = 2 * connector.MaxLineBytes

var errDamaged = errors.New("a chunk does not match its checksum")

// frame is a chunk as it is stored, with every number in little-endian order:
//
//	length of the rest (4) | its CRC-32 (4) | header | name | reason why it is unreadable | text
type frame struct {
	chunk connector.Chunk
	// before counts the records of all earlier frames, and size is how many bytes this one takes.
	before, size int64
}

type header struct {
	Before, FirstLine, Arrival int64
	NameBytes, ReasonBytes     uint32
}

const preambleBytes = 8

func appendFrame(memory []byte, chunk connector.Chunk, before int64) ([]byte, error) {
	memory, err := binary.Append(append(memory[:0], make([]byte, preambleBytes)...), binary.LittleEndian, header{
		before, chunk.FirstLine, chunk.Arrival.UnixNano(), uint32(len(chunk.Name)), uint32(len(chunk.Unreadable)),
	})
	if err != nil {
		return nil, err
	}
	memory = append(append(append(memory, chunk.Name...), chunk.Unreadable...), chunk.Text...)
	binary.LittleEndian.PutUint32(memory, uint32(len(memory)-preambleBytes))
	binary.LittleEndian.PutUint32(memory[4:], crc32.ChecksumIEEE(memory[preambleBytes:]))
	return memory, nil
}

// readFrame returns the frame at offset, whose text lies in *memory. A frame that is cut short gives io.EOF.
func readFrame(segment io.ReaderAt, offset int64, memory *[]byte) (frame, error) {
	var preamble [preambleBytes]byte
	if _, err := segment.ReadAt(preamble[:], offset); err != nil {
		return frame{}, err
	}
	length := int(binary.LittleEndian.Uint32(preamble[:]))
	if length > maxFrameBytes {
		return frame{}, errDamaged
	}
	*memory = slices.Grow((*memory)[:0], length)
	body := (*memory)[:length]
	if _, err := segment.ReadAt(body, offset+preambleBytes); err != nil {
		return frame{}, err
	}
	var h header
	name, err := binary.Decode(body, binary.LittleEndian, &h)
	reason := name + int(h.NameBytes)
	text := reason + int(h.ReasonBytes)
	if err != nil || text > length || crc32.ChecksumIEEE(body) != binary.LittleEndian.Uint32(preamble[4:]) {
		return frame{}, errDamaged
	}
	return frame{before: h.Before, size: int64(preambleBytes + length), chunk: connector.Chunk{
		Name: string(body[name:reason]), Unreadable: string(body[reason:text]), Text: body[text:],
		Lines: bytes.Count(body[text:], []byte{'\n'}), FirstLine: h.FirstLine, Arrival: time.Unix(0, h.Arrival),
	}}, nil
}
