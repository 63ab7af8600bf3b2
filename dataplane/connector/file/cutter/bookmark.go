package cutter

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"

	"github.com/tsalps/tsalps/dataplane/connector/file/compression"
)

const (
	// headBytes is how much of its start tells one file from another.
	headBytes = 1024
	// tailBytes is how much of the text before a bookmark must still be there.
	tailBytes = 256
	// skipBytes is how much text is passed over at a time on the way to a bookmark.
	skipBytes = 64 << 10
)

// The errors of a file that no longer has the text in which a bookmark was set.
var (
	ErrChanged  = errors.New("it has changed since the checkpoint; put it back as it was, or start the pipeline anew")
	ErrHalfRead = errors.New("it was half read and is gone; put it back, or start the pipeline anew")
)

// Bookmark is a place in the text of a file, as it is after decompression and conversion.
// Its checksums recognise that text under any name and on any machine.
type Bookmark struct {
	Bytes, Lines int64
	// Head is the checksum of the first headBytes, or of all if there are fewer, and Tail of the last TailBytes.
	Head, Tail uint32
	TailBytes  int64
	// Overlong is set between the pieces of a record that is rejected piece by piece.
	Overlong bool
	// LoneCR is set if the text has LF for each CR of the file.
	LoneCR bool
	// Preamble is what the head of the file has told its framer.
	Preamble string
}

// pass moves the bookmark over text.
func (b *Bookmark) pass(text []byte, lines int) {
	size := int64(len(text))
	if b.Bytes < headBytes {
		b.Head = crc32.Update(b.Head, crc32.IEEETable, text[:min(size, headBytes-b.Bytes)])
	}
	b.TailBytes = min(size, tailBytes)
	b.Tail = crc32.ChecksumIEEE(text[size-b.TailBytes:])
	b.Bytes, b.Lines = b.Bytes+size, b.Lines+int64(lines)
}

// aim has a new cutter pass over the text before goal.
func (c *Cutter) aim(goal Bookmark) {
	if goal.Bytes > 0 {
		c.goal, c.text.loneCR = &goal, goal.LoneCR
	}
}

// leap is aim for an uncompressed file. It returns the offset from which the cutter must
// be given the file, which for UTF-8 with the right start is just short of goal.
func (c *Cutter) leap(file io.ReaderAt, goal Bookmark) int64 {
	c.aim(goal)
	landing := goal.Bytes - goal.TailBytes
	if landing < headBytes || c.text.encoding != nil {
		return 0
	}
	var start [len(utf8Mark) + headBytes]byte
	_, _ = file.ReadAt(start[:], 0) // A failure shows in the checksum, and again when the file is read.
	mark := 0
	if string(start[:len(utf8Mark)]) == utf8Mark {
		mark = len(utf8Mark)
	}
	if crc32.ChecksumIEEE(start[mark:mark+headBytes]) != goal.Head {
		return 0
	}
	c.at.Bytes, c.at.Head, c.text.started = landing, goal.Head, true
	return int64(mark) + landing
}

// Resume has a new cutter go on from goal, and returns the offset from which it must be given the stored bytes.
// It does not look at those of an archive.
func (c *Cutter) Resume(stored io.ReaderAt, goal Bookmark) int64 {
	if compression.Of(c.Name) == compression.None {
		return c.leap(stored, goal)
	}
	c.aim(goal)
	return 0
}

// CountFrom has a new cutter of a pipe, which cannot go back to goal, number its lines on from there.
func (c *Cutter) CountFrom(goal Bookmark) { c.at.Lines = goal.Lines }

// ReachGoal passes over the text before the bookmark of Resume now, and not at the next chunk.
func (c *Cutter) ReachGoal() (err error) {
	for c.goal != nil && err == nil {
		err = c.catchUp()
	}
	return err
}

// catchUp takes a step towards the goal, and returns ErrChanged if the text is not what the goal was set in.
func (c *Cutter) catchUp() error {
	at, goal := &c.at, c.goal
	size := min(goal.Bytes-at.Bytes, skipBytes)
	c.held.Grow(int(size))
	room := c.held.AvailableBuffer()[:size]
	n, err := c.text.Read(room)
	if errors.Is(err, io.EOF) {
		return ErrChanged
	} else if err != nil {
		return err
	}
	tail := crc32.Update(at.Tail, crc32.IEEETable, room[min(max(goal.Bytes-goal.TailBytes-at.Bytes, 0), int64(n)):n])
	at.pass(room[:n], 0)
	at.Tail = tail
	switch {
	case at.Bytes >= min(goal.Bytes, headBytes) && at.Head != goal.Head, at.Bytes == goal.Bytes && tail != goal.Tail:
		return ErrChanged
	case at.Bytes == goal.Bytes:
		c.at, c.goal, c.held = *goal, nil, bytes.Buffer{}
	}
	return nil
}

// Bookmark returns where a later attempt is to go on.
func (c *Cutter) Bookmark() Bookmark {
	if c.goal != nil {
		return *c.goal
	}
	return c.at
}

// Start is what a bookmark knows of the start of its text.
type Start struct {
	bytes    int64
	checksum uint32
}

// Start is among the Starts of any file that has the bookmark's text.
func (b *Bookmark) Start() Start { return Start{min(b.Bytes, headBytes), b.Head} }

// Starts uses up a new cutter, and returns each start by which a bookmark may know its file, the longest first.
func (c *Cutter) Starts() (starts []Start) {
	var head [headBytes]byte
	n, _ := io.ReadFull(&c.text, head[:]) // A failure shows as a short head.
	c.learnEndings(head[:n])
	for size := n; size > 0; size-- {
		if size == headBytes || head[size-1] == '\n' {
			starts = append(starts, Start{int64(size), crc32.ChecksumIEEE(head[:size])})
		}
	}
	return starts
}
