package pipeline

import (
	"strings"
	"unicode"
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

// expand replaces ${NAME} and ${NAME:-default} in a scalar, and $${ with ${.
func (p *parser) expand(n *node) string {
	var expanded strings.Builder
	for rest := n.written; p.err == nil && expanded.Len() <= maxWeight; {
		before, after, found := strings.Cut(rest, "${")
		expanded.WriteString(before)
		if !found {
			break
		}
		if strings.HasSuffix(before, "$") {
			expanded.WriteString("{")
			rest = after
			continue
		}
		reference, after, closed := strings.Cut(after, "}")
		name, fallback, hasFallback := strings.Cut(reference, ":-")
		if !closed || !isVariableName(name) || strings.Contains(fallback, "${") {
			p.fail(n, `a variable is written ${NAME} or ${NAME:-default}; write $${ for a plain "${"`)
			break
		}
		value, set := p.lookupEnv(name)
		if hasFallback && value == "" {
			value = fallback
		} else if !set {
			p.fail(n, "the environment variable %s is not set; set it, or give a default as in ${%s:-value}", name, name)
		}
		expanded.WriteString(value)
		rest = after
	}
	return expanded.String()
}

func isVariableName(name string) bool {
	isForeign := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return name != "" && !strings.ContainsFunc(name, isForeign)
}
