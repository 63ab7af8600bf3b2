package access

import (
	"fmt"
	"net/url"
	"strings"
)

// Tail is all that follows the host of an HTTP URL, cut into texts. Any of it may be a token.
type Tail struct{ texts [][]piece }

// Tail returns that of an HTTP URL. It is cut wherever cut cuts what the file spells out, and never within a variable.
func (u *URL) Tail(cut func(text string) []string) Tail {
	texts := [][]piece{nil}
	extend := func(c piece) { texts[len(texts)-1] = append(texts[len(texts)-1], c) }
	for _, c := range u.tail {
		if c.Variable != "" {
			extend(c)
			continue
		}
		for i, text := range cut(c.Text) {
			if i > 0 {
				texts = append(texts, nil)
			}
			extend(textPiece(text))
		}
	}
	return Tail{texts}
}

// Spelling is that of a Secret.
func (t Tail) Spelling() string { return fmt.Sprint(t.texts) }

// Reveal returns the texts, with the values that their variables have in this process, each escaped for its place.
func (t Tail) Reveal() (texts []string, err error) {
	inQuery := false
	for _, pieces := range t.texts {
		var text string
		for _, c := range pieces {
			value, err := c.reveal()
			switch {
			case err != nil:
				return nil, err
			case c.Variable == "" || c.part != whole:
			case !inQuery:
				value = (&url.URL{Path: value}).EscapedPath()
			case strings.HasSuffix(text, "="):
				value = url.QueryEscape(value)
			}
			text, inQuery = text+value, inQuery || strings.Contains(value, "?")
		}
		texts = append(texts, text)
	}
	return texts, nil
}
