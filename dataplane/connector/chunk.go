package connector

import "bytes"

// Take removes from c, and places in buffer, as many lines as fit: at least one, and no more than most.
func (c *Chunk) Take(buffer []byte, most int) Chunk {
	taken := *c
	if c.Unreadable == "" && (most < c.Lines || len(c.Text) > len(buffer)) {
		taken.Text, taken.Lines = firstLines(c.Text, most, len(buffer))
	}
	c.Text = c.Text[len(taken.Text):]
	c.Lines -= taken.Lines
	c.FirstLine += int64(taken.Lines)
	taken.Text = Place(buffer, taken.Text)
	return taken
}

// firstLines returns at least one line of text, and at most most lines in room bytes.
func firstLines(text []byte, most, room int) ([]byte, int) {
	const stride = 512
	size := bytes.IndexByte(text, '\n') + 1
	text = text[:max(size, bytes.LastIndexByte(text[:min(room, len(text))], '\n')+1)]
	lines := 1
	for size+stride < len(text) {
		more := bytes.Count(text[size:size+stride], []byte{'\n'})
		if lines+more >= most {
			break
		}
		size, lines = size+stride, lines+more
	}
	for ; lines < most && size < len(text); lines++ {
		size += bytes.IndexByte(text[size:], '\n') + 1
	}
	return text[:size], lines
}
