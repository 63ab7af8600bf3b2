package yaml

import (
	"strings"
	"unicode"
)

// MaxNameBytes bounds a name, and the key and the value of a label.
const MaxNameBytes = 128

// Name reads the name of a pipeline or a step, which ends up in file names, task ids and command lines.
func (p *Parser) Name(n *Node) string {
	name := p.Text(n)
	if name != SafeName(name) || len(name) > MaxNameBytes {
		p.Fail(n, `the name %q must be up to %d bytes of letters, digits, "_", "-" and ".", and not start with "-" or "."`,
			name, MaxNameBytes)
	}
	return name
}

// SafeName returns a name that Name would take, but for its length.
func SafeName(name string) string {
	return strings.TrimLeft(strings.Map(func(r rune) rune {
		if IsInName(r) {
			return r
		}
		return '-'
	}, name), "-.")
}

// IsInName reports whether a name can have a character anywhere, which leaves out "-".
func IsInName(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '.' || unicode.IsMark(r)
}
