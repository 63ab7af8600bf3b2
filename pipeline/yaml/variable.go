package yaml

import (
	"strings"
	"unicode"

	"github.com/tsalps/tsalps/pipeline/suggest"
)

// While YAML is parsed, the braces of ${NAME} are swapped for two noncharacters,
// so that {url: ${INPUT}} needs no quotes and every column stays where it is.
const (
	maskedOpen  = "\uFDD0"
	maskedClose = "\uFDD1"
)

func maskReferences(source string) string {
	var masked strings.Builder
	for {
		before, after, found := strings.Cut(source, "${")
		masked.WriteString(before)
		if !found {
			return masked.String()
		}
		if end := strings.IndexAny(after, "{}\n"); end >= 0 && after[end] == '}' {
			masked.WriteString("$" + maskedOpen + after[:end] + maskedClose)
			source = after[end+1:]
		} else {
			masked.WriteString("${")
			source = after
		}
	}
}

func unmaskReferences(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, maskedOpen, "{"), maskedClose, "}")
}

// Piece is a stretch of a scalar: plain text, or a reference to an environment variable.
type Piece struct {
	// Text is a reference's default.
	Text       string
	Variable   string
	HasDefault bool
}

// SplitReferences cuts a scalar at ${NAME} and ${NAME:-default}, and reads $${ as ${.
func SplitReferences(written string) (pieces []Piece, wellFormed bool) {
	for {
		before, after, found := strings.Cut(written, "${")
		if before != "" {
			pieces = append(pieces, Piece{Text: before})
		}
		if !found {
			return pieces, true
		}
		if strings.HasSuffix(before, "$") {
			pieces, written = append(pieces, Piece{Text: "{"}), after
			continue
		}
		reference, after, closed := strings.Cut(after, "}")
		name, fallback, hasDefault := strings.Cut(reference, ":-")
		if !closed || !isVariableName(name) || strings.Contains(fallback, "${") {
			return nil, false
		}
		pieces, written = append(pieces, Piece{Text: fallback, Variable: name, HasDefault: hasDefault}), after
	}
}

// Environment returns a variable.
func (p *Parser) Environment(name string) (value string, set bool) {
	if p.LookupEnv == nil {
		return "", false
	}
	return p.LookupEnv(name)
}

// Outline spells a reference as one byte that has no meaning in a URL or an expression.
func (c Piece) Outline() string {
	if c.Variable != "" {
		return "x"
	}
	return c.Text
}

// Value returns what the piece stands for, or false if that is a variable that is not set.
func (c Piece) Value(lookup func(string) (string, bool)) (string, bool) {
	if c.Variable == "" {
		return c.Text, true
	}
	value, set := lookup(c.Variable)
	if c.HasDefault && value == "" {
		return c.Text, true
	}
	return value, set
}

// expand fills in the pieces and the text of a scalar. Its variables count
// as used only when Settle is called, since the scalar may prove to be a secret.
func (p *Parser) expand(n *Node, escape Escaping) {
	if !strings.Contains(n.Written, "${") {
		n.pieces, n.Text = nil, n.Written
		return
	}
	pieces := p.pieces(n, escape)
	var expanded strings.Builder
	for _, c := range pieces {
		if value, _ := c.Value(p.Environment); expanded.Len() <= maxWeight {
			expanded.WriteString(value)
		}
	}
	n.pieces, n.Text = pieces, expanded.String()
}

// Settle notes the variables of n, and of all inside it that nothing has taken for a secret.
func (p *Parser) Settle(n *Node) {
	for _, c := range n.pieces {
		p.use(n, c)
	}
	n.pieces = nil
	for _, item := range n.Items {
		p.Settle(item)
	}
	for _, e := range n.Entries {
		p.Settle(e.Value)
	}
}

// Resolve returns the value of a piece of n that must have one now.
func (p *Parser) Resolve(n *Node, c Piece) string {
	value, set := c.Value(p.Environment)
	if !set && p.Row != nil && p.Row.Line > 0 {
		p.Fail(n, "%s, and no environment variable has that name", suggest.Unknown("column", c.Variable, p.Row.Offered))
	} else if !set {
		p.Fail(n, "the environment variable %s is not set; set it, or give a default as in ${%[1]s:-value}", c.Variable)
	}
	return value
}

// use is Resolve for a piece that is no secret, whose variable then goes into the Definition.
func (p *Parser) use(n *Node, c Piece) string {
	value := p.Resolve(n, c)
	p.Keep(c, value)
	return value
}

// Keep has the Definition give this value to the variable of c.
func (p *Parser) Keep(c Piece, value string) {
	if c.Variable == "" {
		return
	}
	given, set := p.Environment(c.Variable)
	if given == "" {
		value = ""
	}
	if set && p.Variables == nil {
		p.Variables = map[string]string{}
	}
	if set {
		p.Variables[c.Variable] = value
	}
}

func isVariableName(name string) bool {
	isForeign := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return name != "" && !strings.ContainsFunc(name, isForeign)
}

// TakePieces returns those of a scalar that may hold a secret. Its variables count as used only if they are given to Keep.
func (p *Parser) TakePieces(n *Node, escape Escaping) []Piece {
	n.pieces = nil
	return p.pieces(n, escape)
}
