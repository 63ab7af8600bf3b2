package expression

// jsonCursor visits the members or the elements of the value with which its text starts. The text has been
// validated, so it only looks for where things end.
type jsonCursor struct {
	text string
	// start is that of the current child, and key its key as it is written.
	start int
	key   string
}

func (c *jsonCursor) opensWith(bracket byte) bool { return c.text != "" && c.text[0] == bracket }

// next moves to the next child, if there is one.
func (c *jsonCursor) next() bool {
	at := 1
	if c.start > 0 {
		at = jsonEnd(c.text, c.start)
	}
	if at = skipSeparators(c.text, at); c.text[0] == '{' && at < len(c.text) && c.text[at] == '"' {
		end := stringEnd(c.text, at)
		c.key, at = c.text[at:end], skipSeparators(c.text, end)
	}
	c.start = at
	return at < len(c.text) && !closes(c.text[at])
}

func separates(c byte) bool { return c <= ' ' || c == ',' || c == ':' }

func closes(c byte) bool { return c == '}' || c == ']' }

func skipSeparators(text string, at int) int {
	for at < len(text) && separates(text[at]) {
		at++
	}
	return at
}

// jsonEnd returns the end of the value that starts at a position.
func jsonEnd(text string, at int) int {
	switch text[at] {
	case '"':
		return stringEnd(text, at)
	case '{', '[':
		return containerEnd(text, at)
	}
	for at < len(text) && !separates(text[at]) && !closes(text[at]) {
		at++
	}
	return at
}

func containerEnd(text string, at int) int {
	for depth := 0; at < len(text); at++ {
		switch text[at] {
		case '"':
			at = stringEnd(text, at) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
	return at
}

func stringEnd(text string, at int) int {
	for at++; at < len(text) && text[at] != '"'; at++ {
		if text[at] == '\\' {
			at++
		}
	}
	return min(at+1, len(text))
}
