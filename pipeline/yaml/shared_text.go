package yaml

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// Gap stands in a shared text for each value, and parts the values where they are stored. No file can hold it.
	Gap = "\x00"
	// While YAML is parsed, a gap is its number between these two noncharacters.
	gapOpen, gapClose = "\uFDD2", "\uFDD3"
	// maxSharedTexts bounds the memory that a file of unlike documents takes.
	maxSharedTexts = 1 << 14
)

// SharedText is the text that some documents share, with gaps for the words in which they differ. A word
// has no character that means anything to YAML, so the documents have one tree, which is parsed only once.
type SharedText struct {
	Text string
	// words holds those of the documents, and "" for a gap.
	words []string
	// parsed is set by Tree. It stays nil if the documents have to be parsed one by one.
	parsed   *Node
	isParsed bool
}

// SharedTexts finds those of a run of documents.
type SharedTexts struct {
	// known holds the widest so far for each skeleton, which is a text with gaps for all its words.
	known    map[string]*SharedText
	skeleton []byte
	words    []string
}

// Len returns how many are kept.
func (s *SharedTexts) Len() int { return len(s.known) }

// Fit returns the shared text of a document and the words for its gaps, which live until the next call.
func (s *SharedTexts) Fit(text string) (*SharedText, []string) {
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

// widen makes a shared text that fits the present document, and all that fitted an earlier one, if there was one.
func (s *SharedTexts) widen(earlier *SharedText) *SharedText {
	wider, spelled := &SharedText{words: slices.Clone(s.words)}, slices.Clone(s.words)
	for i, word := range s.words {
		if earlier != nil && earlier.words[i] != word {
			wider.words[i], spelled[i] = "", Gap
		}
	}
	wider.Text = FillGaps(string(s.skeleton), spelled)
	if s.known == nil || len(s.known) >= maxSharedTexts {
		s.known = map[string]*SharedText{}
	}
	s.known[string(s.skeleton)] = wider
	return wider
}

// FillGaps puts values in the gaps of a text. A gap for which there is none stays.
func FillGaps(text string, values []string) string {
	if len(values) == 0 {
		return text
	}
	var filled strings.Builder
	filled.Grow(len(text) + len(text)/4)
	for _, value := range values {
		before, after, _ := strings.Cut(text, Gap)
		filled.WriteString(before)
		filled.WriteString(value)
		text = after
	}
	filled.WriteString(text)
	return filled.String()
}

// cut parts a text into its skeleton and its words.
func (s *SharedTexts) cut(text string) {
	s.skeleton, s.words = s.skeleton[:0], s.words[:0]
	for at := 0; at < len(text); {
		end := at + wordLength(text[at:])
		if end > at && isFree(text, at, end) {
			s.skeleton, s.words = append(s.skeleton, Gap...), append(s.words, text[at:end])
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
// A wrong guess costs only time, since a shared text with a gap in a key is not used.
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

// Tree returns the tree of the documents, or nil.
func (s *SharedText) Tree() *Node {
	if !s.isParsed {
		marks := make([]string, strings.Count(s.Text, Gap))
		for i := range marks {
			marks[i] = gapOpen + strconv.Itoa(i) + gapClose
		}
		var p Parser
		if isPlain(strings.ReplaceAll(s.Text, Gap, "x")) {
			s.parsed = p.Parse(Excerpt{Text: FillGaps(s.Text, marks)})
		}
		if s.isParsed = true; s.parsed != nil && hasGapInKey(s.parsed) {
			s.parsed = nil
		}
	}
	return s.parsed
}

// isPlain reports whether a text is one document as it stands, in which no escape spells the start of a gap.
func isPlain(text string) bool {
	var p Parser
	found := slices.Collect(p.Excerpts(strings.NewReader(text)))
	return p.Err == nil && len(found) == 1 && (found[0].Text == text || found[0].Text == text+"\n") &&
		!strings.Contains(strings.ToLower(text), `\ufdd2`) && !strings.Contains(strings.ToLower(text), `\u0000fdd2`)
}

func hasGapInKey(n *Node) bool {
	return slices.ContainsFunc(n.Items, hasGapInKey) ||
		slices.ContainsFunc(n.Entries, func(e Entry) bool { return strings.Contains(e.Key.Text, gapOpen) || hasGapInKey(e.Value) })
}

// Begin starts on a document, and returns a copy of its tree with values in the gaps,
// and with the parser's own variables and parameters. Reading values from a tree changes it.
func (p *Parser) Begin(tree *Node, values []string) *Node {
	p.weight, p.Variables = 0, nil
	return p.fill(tree, values)
}

func (p *Parser) fill(tree *Node, values []string) *Node {
	n := *tree
	switch n.Shape {
	case Scalar:
		n.Written = fillMarks(n.Written, values)
		p.expand(&n, Verbatim)
		p.weigh(&n, len(n.Text))
	case Sequence:
		n.Items = make([]*Node, len(tree.Items))
		for i, item := range tree.Items {
			n.Items[i] = p.fill(item, values)
		}
	case Mapping:
		n.Entries = make([]Entry, len(tree.Entries))
		for i, e := range tree.Entries {
			n.Entries[i] = Entry{e.Key, p.fill(e.Value, values)}
		}
	case Nothing:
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
