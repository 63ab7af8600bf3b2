package pipeline

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// gap stands in a Definition's Text for each of its Values, and parts those. No file can hold it.
	gap = "\x00"
	// While YAML is parsed, a gap is its number between these two noncharacters.
	gapOpen, gapClose = "\uFDD2", "\uFDD3"
	// maxStencils bounds the memory that a file of unlike documents takes.
	maxStencils = 1 << 14
)

// stencil is the text that some documents share, with gaps for the words in which they differ. A word
// has no character that means anything to YAML, so the documents have one tree, which is parsed only once.
type stencil struct {
	text string
	// words holds those of the documents, and "" for a gap.
	words []string
	// tree is set by parsed. It stays nil if the documents have to be parsed one by one.
	tree     *node
	isParsed bool
}

// stencils finds those of a run of documents.
type stencils struct {
	// known holds the widest so far for each skeleton, which is a text with gaps for all its words.
	known    map[string]*stencil
	skeleton []byte
	words    []string
}

// fit returns the stencil of a document and the words for its gaps, which live until the next call.
func (s *stencils) fit(text string) (*stencil, []string) {
	s.cut(text)
	found := s.known[string(s.skeleton)]
	fits := func(fixed, word string) bool { return fixed == "" || fixed == word }
	if found == nil || !slices.EqualFunc(found.words, s.words, fits) {
		found = s.widen(found)
	}
	values := s.words[:0]
	for i, fixed := range found.words {
		if fixed == "" {
			values = append(values, s.words[i])
		}
	}
	return found, values
}

// widen makes a stencil that fits the present document, and all that fitted an earlier one, if there was one.
func (s *stencils) widen(earlier *stencil) *stencil {
	wider, spelled := &stencil{words: slices.Clone(s.words)}, slices.Clone(s.words)
	for i, word := range s.words {
		if earlier != nil && earlier.words[i] != word {
			wider.words[i], spelled[i] = "", gap
		}
	}
	wider.text = fillGaps(string(s.skeleton), spelled)
	if s.known == nil || len(s.known) >= maxStencils {
		s.known = map[string]*stencil{}
	}
	s.known[string(s.skeleton)] = wider
	return wider
}

// fillGaps puts values in the gaps of a text. A gap for which there is none stays.
func fillGaps(text string, values []string) string {
	if len(values) == 0 {
		return text
	}
	var filled strings.Builder
	filled.Grow(len(text) + len(text)/4)
	for _, value := range values {
		before, after, _ := strings.Cut(text, gap)
		filled.WriteString(before)
		filled.WriteString(value)
		text = after
	}
	filled.WriteString(text)
	return filled.String()
}

// cut parts a text into its skeleton and its words.
func (s *stencils) cut(text string) {
	s.skeleton, s.words = s.skeleton[:0], s.words[:0]
	for at := 0; at < len(text); {
		end := at + wordLength(text[at:])
		if end > at && isFree(text, at, end) {
			s.skeleton, s.words = append(s.skeleton, gap...), append(s.words, text[at:end])
		} else {
			end = max(end, endOfSyntax(text, at))
			s.skeleton = append(s.skeleton, text[at:end]...)
		}
		at = end
	}
}

// wordLength measures the letters and digits that start a text, with any single ".", "-" or "/" between them.
func wordLength(text string) (length int) {
	for at := 0; at < len(text); {
		r, size := rune(text[at]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(text[at:])
		}
		switch {
		case 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' || r == '_' || r >= utf8.RuneSelf && unicode.IsLetter(r):
			length = at + size
		case at == 0 || at > length || r != '.' && r != '-' && r != '/':
			return length
		}
		at += size
	}
	return length
}

// isFree reports whether YAML would read any other word in the place of this one the same way, which leaves out keys.
func isFree(text string, from, to int) bool {
	before, after := text[:from], strings.TrimLeft(text[to:], `"' `)
	hasColon := strings.HasPrefix(after, ": ") || strings.HasPrefix(after, ":\n") || strings.HasPrefix(text[to:], `":`)
	return (!hasColon || !mayStartEntry(before)) && !strings.EqualFold(text[from:to], "null") && !strings.HasSuffix(before, `\`)
}

// mayStartEntry reports whether a key can follow a text, which it cannot amid a comment or a sentence.
// A wrong guess costs only time, since a stencil with a gap in a key is not used.
func mayStartEntry(before string) bool {
	before = strings.TrimRight(before, `"' `)
	return before == "" || strings.IndexByte("\n\t-{[,", before[len(before)-1]) >= 0
}

// endOfSyntax returns the end of the variable, anchor, alias or head of a block that may start here, or else of one byte.
func endOfSyntax(text string, at int) int {
	stops := ""
	switch text[at] {
	case '$':
		if strings.HasPrefix(text[at:], "${") {
			stops = "}\n"
		}
	case '&', '*':
		if at == 0 || strings.IndexByte(" \t\n[{,:", text[at-1]) >= 0 {
			stops = " \n"
		}
	case '|', '>':
		if strings.HasSuffix(text[:at], ": ") || strings.HasSuffix(text[:at], "- ") {
			stops = "\n"
		}
	}
	return at + max(strings.IndexAny(text[at:], stops), 1)
}

// parsed returns the tree of the documents, or nil.
func (s *stencil) parsed() *node {
	if !s.isParsed {
		marks := make([]string, strings.Count(s.text, gap))
		for i := range marks {
			marks[i] = gapOpen + strconv.Itoa(i) + gapClose
		}
		var p parser
		if isPlain(strings.ReplaceAll(s.text, gap, "x")) {
			s.tree = p.document(excerpt{text: fillGaps(s.text, marks)})
		}
		if s.isParsed = true; s.tree != nil && hasGapInKey(s.tree) {
			s.tree = nil
		}
	}
	return s.tree
}

// isPlain reports whether a text is one document as it stands, in which no escape spells the start of a gap.
func isPlain(text string) bool {
	var p parser
	found := slices.Collect(p.excerpts(strings.NewReader(text)))
	return p.err == nil && len(found) == 1 && (found[0].text == text || found[0].text == text+"\n") &&
		!strings.Contains(strings.ToLower(text), `\ufdd2`) && !strings.Contains(strings.ToLower(text), `\u0000fdd2`)
}

func hasGapInKey(n *node) bool {
	return slices.ContainsFunc(n.items, hasGapInKey) ||
		slices.ContainsFunc(n.entries, func(e entry) bool { return strings.Contains(e.key.text, gapOpen) || hasGapInKey(e.value) })
}

// fill returns a copy of a tree, with values in its gaps and with the parser's own variables and parameters.
func (p *parser) fill(tree *node, values []string) *node {
	n := *tree
	switch n.shape {
	case scalar:
		n.written = fillMarks(n.written, values)
		p.expand(&n, verbatim)
		p.weigh(&n, len(n.text))
	case sequence:
		n.items = make([]*node, len(tree.items))
		for i, item := range tree.items {
			n.items[i] = p.fill(item, values)
		}
	case mapping:
		n.entries = make([]entry, len(tree.entries))
		for i, e := range tree.entries {
			n.entries[i] = entry{e.key, p.fill(e.value, values)}
		}
	case nothing:
	}
	return &n
}

func fillMarks(written string, values []string) string {
	before, rest, found := strings.Cut(written, gapOpen)
	if !found || len(values) == 0 {
		return written
	}
	filled := make([]byte, 0, 2*len(written))
	for ; found; before, rest, found = strings.Cut(rest, gapOpen) {
		var digits string
		digits, rest, _ = strings.Cut(rest, gapClose)
		if number, err := strconv.Atoi(digits); err == nil && number >= 0 && number < len(values) {
			filled = append(append(filled, before...), values[number]...)
		}
	}
	return string(append(filled, before...))
}
