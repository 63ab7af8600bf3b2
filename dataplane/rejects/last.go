package rejects

import (
	"bytes"
	"sync"
)

// lastBytes is about how much of the latest rejects is kept to be looked at.
const lastBytes = 64 << 10

// Last keeps the end of a stream of whole lines.
type Last struct {
	lock  sync.Mutex
	lines []byte
}

// Add takes whole lines.
func (l *Last) Add(lines []byte) {
	l.lock.Lock()
	defer l.lock.Unlock()
	if len(lines) > lastBytes {
		l.lines = l.lines[:0]
	} else if len(l.lines) > 2*lastBytes {
		l.lines = append(l.lines[:0], endOf(l.lines)...)
	}
	l.lines = append(l.lines, endOf(lines)...)
}

// endOf returns the lines that lie in the last lastBytes, wholly or in part.
func endOf(lines []byte) []byte {
	return lines[bytes.LastIndexByte(lines[:max(len(lines)-lastBytes, 0)], '\n')+1:]
}

// Lines returns what is kept, the oldest first.
func (l *Last) Lines() []byte {
	l.lock.Lock()
	defer l.lock.Unlock()
	return bytes.Clone(l.lines)
}
