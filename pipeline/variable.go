package pipeline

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

// piece is a stretch of a scalar: plain text, or a reference to an environment variable.
type piece struct {
	// text is a reference's default.
	text       string
	variable   string
	hasDefault bool
	// portion is how much of the variable's value is meant.
	portion portion
}

// splitReferences cuts a scalar at ${NAME} and ${NAME:-default}, and reads $${ as ${.
func splitReferences(written string) (pieces []piece, wellFormed bool) {
	for {
		before, after, found := strings.Cut(written, "${")
		if before != "" {
			pieces = append(pieces, piece{text: before})
		}
		if !found {
			return pieces, true
		}
		if strings.HasSuffix(before, "$") {
			pieces, written = append(pieces, piece{text: "{"}), after
			continue
		}
		reference, after, closed := strings.Cut(after, "}")
		name, fallback, hasDefault := strings.Cut(reference, ":-")
		if !closed || !isVariableName(name) || strings.Contains(fallback, "${") {
			return nil, false
		}
		pieces, written = append(pieces, piece{text: fallback, variable: name, hasDefault: hasDefault}), after
	}
}

// environment returns a variable.
func (p *parser) environment(name string) (value string, set bool) {
	if p.lookupEnv == nil {
		return "", false
	}
	return p.lookupEnv(name)
}

// outline spells a reference as one byte that has no meaning in a URL or an expression.
func (c piece) outline() string {
	if c.variable != "" {
		return "x"
	}
	return c.text
}

// value returns what the piece stands for, or false if that is a variable that is not set.
func (c piece) value(lookup func(string) (string, bool)) (string, bool) {
	if c.variable == "" {
		return c.text, true
	}
	value, set := lookup(c.variable)
	if c.hasDefault && value == "" {
		return c.text, true
	}
	return value, set
}

// expand fills in the pieces and the text of a scalar. Its variables count
// as used only when settle is called, since the scalar may prove to be a secret.
func (p *parser) expand(n *node, escape escaping) {
	if !strings.Contains(n.written, "${") {
		n.pieces, n.text = nil, n.written
		return
	}
	pieces := p.pieces(n, escape)
	var expanded strings.Builder
	for _, c := range pieces {
		if value, _ := c.value(p.environment); expanded.Len() <= maxWeight {
			expanded.WriteString(value)
		}
	}
	n.pieces, n.text = pieces, expanded.String()
}

// settle notes the variables of n, and of all inside it that nothing has taken for a secret.
func (p *parser) settle(n *node) {
	for _, c := range n.pieces {
		p.use(n, c)
	}
	n.pieces = nil
	for _, item := range n.items {
		p.settle(item)
	}
	for _, e := range n.entries {
		p.settle(e.value)
	}
}

// resolve returns the value of a piece of n that must have one now.
func (p *parser) resolve(n *node, c piece) string {
	value, set := c.value(p.environment)
	if !set && p.row != nil && p.row.table != nil {
		p.fail(n, "%s, and no environment variable has that name", suggest.Unknown("column", c.variable, p.row.table.offered))
	} else if !set {
		p.fail(n, "the environment variable %s is not set; set it, or give a default as in ${%[1]s:-value}", c.variable)
	}
	return value
}

// use is resolve for a piece that is no secret, whose variable then goes into the Definition.
func (p *parser) use(n *node, c piece) string {
	value := p.resolve(n, c)
	p.keep(c, value)
	return value
}

// keep has the Definition give this value to the variable of c.
func (p *parser) keep(c piece, value string) {
	if c.variable == "" {
		return
	}
	given, set := p.environment(c.variable)
	if given == "" {
		value = ""
	}
	if set && p.variables == nil {
		p.variables = map[string]string{}
	}
	if set {
		p.variables[c.variable] = value
	}
}

func isVariableName(name string) bool {
	isForeign := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return name != "" && !strings.ContainsFunc(name, isForeign)
}
