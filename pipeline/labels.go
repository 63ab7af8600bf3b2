package pipeline

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

const maxLabels = 64

// Labels are those of a pipeline, in the order of their keys, as in "site=a,tier=gold".
type Labels string

// All yields each key with its value.
func (l Labels) All() iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for rest := string(l); rest != ""; {
			var label string
			label, rest, _ = strings.Cut(rest, ",")
			if key, value, _ := strings.Cut(label, "="); !yield(key, value) {
				return
			}
		}
	}
}

func (l Labels) get(wanted string) (value string, found bool) {
	for key, value := range l.All() {
		if key == wanted {
			return value, true
		}
	}
	return "", false
}

func (p *parser) labels(n *node) Labels {
	entries := slices.SortedFunc(slices.Values(p.pairs(n)), func(a, b entry) int { return strings.Compare(a.key.text, b.key.text) })
	if len(entries) > maxLabels {
		p.fail(n, "a pipeline has at most %d labels", maxLabels)
	}
	var labels []string
	for _, e := range entries {
		if !isLabelKey(e.key.text) {
			p.fail(e.key, `the label %q must be up to %d bytes of letters, digits, "_", "-", "." and "/"`, e.key.text, maxNameBytes)
		}
		value := p.text(e.value)
		if !isLabelValue(value) {
			p.fail(e.value, "the value %q of a label must be up to %d bytes, with none of , = ! ( ) and no space at either end",
				value, maxNameBytes)
		}
		labels = append(labels, e.key.text+"="+value)
	}
	return Labels(strings.Join(labels, ","))
}

func isLabelKey(key string) bool {
	return key != "" && len(key) <= maxNameBytes &&
		!strings.ContainsFunc(key, func(r rune) bool { return r != '/' && r != '-' && !isInName(r) })
}

// isLabelValue reports whether a selector can name a value.
func isLabelValue(value string) bool {
	return value != "" && len(value) <= maxNameBytes && value == strings.TrimSpace(value) &&
		!strings.ContainsAny(value, ",=!()") && !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) })
}
