package expression

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"
)

// maxSmall is the size up to which an int is exactly a float.
const maxSmall = 1 << 53

// class is all that the compiler may know of a literal that it leaves open.
type class byte

const (
	notLiteral class = 0
	aString    class = 's'
	smallInt   class = 'i'
	largeInt   class = 'I'
	smallFloat class = 'f'
	largeFloat class = 'F'
	stringList class = 'S'
	numberList class = 'N'
)

func (c class) isInt() bool { return c == smallInt || c == largeInt }

// spelled is a string, a number with its sign, or a list of either after "in".
type spelled struct {
	class class
	// offset is that of its first token, and so of its node.
	offset int
	text   string
	whole  int64
	real   float64
	items  []spelled
}

// Wording is the text of an expression, cut into its literals and all the rest.
// Two that have the same outline have the same tree, but for the values in it.
type Wording struct {
	source   string
	outline  []byte
	literals []spelled
	tokens   []lexer.Token
}

// Read replaces the wording with that of source, and reports whether that is made of valid tokens.
func (w *Wording) Read(source string) bool {
	w.source, w.outline, w.literals = source, w.outline[:0], w.literals[:0]
	if len(source) > maxSourceBytes {
		return false
	}
	var err error
	if w.tokens, err = lexer.Lex(file.NewSource(source)); err != nil {
		return false
	}
	for i := 0; w.tokens[i].Kind != lexer.EOF; {
		literal, size := w.list(i)
		if size == 0 {
			literal, size = w.single(i)
		}
		if size == 0 {
			w.outline, size = appendText(appendText(append(w.outline, 0), string(w.tokens[i].Kind)), w.tokens[i].Value), 1
		} else {
			w.outline, w.literals = append(w.outline, 1), append(w.literals, literal)
		}
		i += size
	}
	return true
}

// AppendOutline appends all but the values of the literals to a key.
func (w *Wording) AppendOutline(key []byte) []byte {
	key = append(binary.AppendUvarint(key, uint64(len(w.outline))), w.outline...)
	for _, literal := range w.literals {
		key = append(key, byte(literal.class))
	}
	return key
}

func appendText(key []byte, text string) []byte {
	return append(binary.AppendUvarint(key, uint64(len(text))), text...)
}

// single returns the string or the number that starts at a token, and how many tokens it has.
func (w *Wording) single(i int) (literal spelled, size int) {
	token := w.tokens[i]
	switch {
	case token.Kind == lexer.String && utf8.ValidString(token.Value):
		literal, size = spelled{class: aString, text: token.Value}, 1
	case token.Kind == lexer.Number:
		literal, size = numberOf(token.Value), 1
	case w.isSign(i):
		literal, size = numberOf(w.tokens[i+1].Value), 2
		literal.whole, literal.real = -literal.whole, 0-literal.real
	}
	if literal.offset = token.From; literal.class == notLiteral {
		return literal, 0
	}
	return literal, size
}

// isSign reports whether a token is a minus whose only operand is the number after it.
func (w *Wording) isSign(i int) bool {
	return w.tokens[i].Is(lexer.Operator, "-") && w.tokens[i+1].Kind == lexer.Number &&
		(i == 0 || w.tokens[i-1].Kind == lexer.Operator || w.tokens[i-1].Is(lexer.Bracket, "(", "[", "{")) &&
		!w.tokens[i+2].Is(lexer.Operator, "**", "^", "??", ".", "?.") && !w.tokens[i+2].Is(lexer.Bracket, "[", "(")
}

func numberOf(token string) spelled {
	digits, base := strings.ToLower(strings.ReplaceAll(token, "_", "")), 10
	if strings.ContainsAny(digits, "xbo") {
		base = 0
	}
	if whole, err := strconv.ParseInt(digits, base, 64); err == nil {
		if whole > maxSmall {
			return spelled{class: largeInt, whole: whole, real: float64(whole)}
		}
		return spelled{class: smallInt, whole: whole, real: float64(whole)}
	}
	switch number, err := strconv.ParseFloat(digits, 64); {
	case err != nil || base == 0 || !strings.ContainsAny(digits, ".e"):
		return spelled{}
	case number > maxSmall:
		return spelled{class: largeFloat, real: number}
	default:
		return spelled{class: smallFloat, real: number}
	}
}

// list is single for a list that holds only strings or only numbers.
func (w *Wording) list(start int) (list spelled, size int) {
	if start == 0 || !w.tokens[start].Is(lexer.Bracket, "[") || !w.tokens[start-1].Is(lexer.Operator, "in") {
		return list, 0
	}
	list = spelled{class: numberList, offset: w.tokens[start].From}
	if w.tokens[start+1].Kind == lexer.String {
		list.class = stringList
	}
	for i := start + 1; ; i++ {
		item, size := w.single(i)
		if size == 0 || (item.class == aString) != (list.class == stringList) {
			return list, 0
		}
		list.items, i = append(list.items, item), i+size
		if w.tokens[i].Is(lexer.Bracket, "]") {
			return list, i + 1 - start
		}
		if !w.tokens[i].Is(lexer.Operator, ",") {
			return list, 0
		}
	}
}

func (s spelled) appendValue(key []byte) []byte {
	key = appendText(append(key, byte(s.class)), s.text)
	key = binary.AppendUvarint(binary.AppendVarint(key, s.whole), math.Float64bits(s.real))
	key = binary.AppendUvarint(key, uint64(len(s.items)))
	for _, item := range s.items {
		key = item.appendValue(key)
	}
	return key
}

// at returns the position among the literals of the one at an offset.
func (w *Wording) at(offset int) (int, bool) {
	return slices.BinarySearchFunc(w.literals, offset, func(s spelled, offset int) int { return s.offset - offset })
}
