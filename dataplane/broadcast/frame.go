package broadcast

import (
	"encoding/binary"
	"errors"
)

// MaxBytes is the largest message, and the most that all answers to one may add up to.
const MaxBytes = 256 << 20

// A frame is a head and a body. It is never stored, and workers of one job run one version.
//
//	kind (1)  method (1)  number (8)  size of the whole message (4)  body
const headBytes = 14

type frameKind uint8

const (
	// segmentFrame is a piece of a message on its way down, and answerFrame what a worker and all below it have to say.
	segmentFrame frameKind = iota
	answerFrame
	// excessFrame takes the place of answers that add up to more than MaxBytes.
	excessFrame
	// probeFrame asks for an empty echoFrame at once.
	probeFrame
	echoFrame
)

type head struct {
	kind   frameKind
	method Method
	number uint64
	size   int
}

func (h head) appendTo(frame []byte) []byte {
	frame = binary.LittleEndian.AppendUint64(append(frame, byte(h.kind), byte(h.method)), h.number)
	return binary.LittleEndian.AppendUint32(frame, uint32(h.size))
}

var errFrame = errors.New("a frame of a broadcast is malformed, or came by the wrong route")

func parseFrame(frame []byte) (h head, body []byte, err error) {
	if len(frame) < headBytes {
		return h, nil, errFrame
	}
	h = head{
		frameKind(frame[0]), Method(frame[1]), binary.LittleEndian.Uint64(frame[2:]), int(binary.LittleEndian.Uint32(frame[10:])),
	}
	if h.kind > echoFrame || h.method >= Auto || h.size > MaxBytes {
		return h, nil, errFrame
	}
	return h, frame[headBytes:], nil
}
