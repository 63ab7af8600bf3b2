package mail

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/tsalps/tsalps/pipeline/record"
)

// mostFrameBytes is far above the largest mail, which is a few lines of the longest kind, and the answers to a broadcast.
const mostFrameBytes = 1 << 30

// Unpack gives mail the batch in a frame's payload.
func (m *Message) Unpack(payload []byte) error {
	batch, preamble, err := record.Decode(payload, m.Arena)
	batch.Origin.Preamble = string(preamble)
	m.Batch = batch
	return err
}

// frameHead is followed by Length bytes: a batch, and the preamble of its origin.
type frameHead struct {
	Label  Label
	Length uint32
}

// AppendFrame appends a frame whose payload is a batch, unless that is nil, and then some bytes.
func AppendFrame(dst []byte, l Label, batch *record.Batch, tail ...byte) []byte {
	dst, _ = binary.Append(dst, binary.LittleEndian, &frameHead{Label: l}) // Its size is fixed.
	start := len(dst)
	if batch != nil {
		dst = append(batch.Encode(dst), batch.Origin.Preamble...)
	}
	dst = append(dst, tail...)
	binary.LittleEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}

// FrameReader reads what an Outbox has written.
type FrameReader struct {
	reader  *bufio.Reader
	payload bytes.Buffer
}

// NewFrameReader reads ahead of the frames that it returns.
func NewFrameReader(conn io.Reader) *FrameReader { return &FrameReader{reader: bufio.NewReader(conn)} }

// Next returns a frame, whose payload lives until the next call.
func (f *FrameReader) Next() (Label, []byte, error) {
	var head frameHead
	if err := binary.Read(f.reader, binary.LittleEndian, &head); err != nil {
		return Label{}, nil, err
	}
	if head.Length > mostFrameBytes {
		return Label{}, nil, errors.New("a frame is too long")
	}
	f.payload.Reset() // It grows with what comes, and not with what a length promises.
	_, err := io.CopyN(&f.payload, f.reader, int64(head.Length))
	return head.Label, f.payload.Bytes(), err
}
