// Package label holds the labels of a pipeline, and the selectors that pick pipelines by them.
package label

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/tsalps/tsalps/pipeline/yaml"
)

const maxLabels = 64

// Set is the labels of a pipeline, in the order of their keys, as in "site=a,tier=gold".
type Set string

// All yields each key with its value.
func (l Set) All() iter.Seq2[string, string] {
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

func (l Set) get(wanted string) (value string, found bool) {
	for key, value := range l.All() {
		if key == wanted {
			return value, true
		}
	}
	return "", false
}

// Read returns those of a mapping, which may be left out.
func Read(p *yaml.Parser, n *yaml.Node) Set {
	entries := slices.Clone(p.Pairs(n))
	slices.SortFunc(entries, func(a, b yaml.Entry) int { return strings.Compare(a.Key.Text, b.Key.Text) })
	if len(entries) > maxLabels {
		p.Fail(n, "a pipeline has at most %d labels", maxLabels)
	}
	var labels []string
	for _, e := range entries {
		if !isKey(e.Key.Text) {
			p.Fail(e.Key, `the label %q must be up to %d bytes of letters, digits, "_", "-", "." and "/"`, e.Key.Text, yaml.MaxNameBytes)
		}
		value := p.Text(e.Value)
		if !isValue(value) {
			p.Fail(e.Value, "the value %q of a label must be up to %d bytes, with none of , = ! ( ) and no space at either end",
				value, yaml.MaxNameBytes)
		}
		labels = append(labels, e.Key.Text+"="+value)
	}
	return Set(strings.Join(labels, ","))
}

func isKey(key string) bool {
	return key != "" && len(key) <= yaml.MaxNameBytes &&
		!strings.ContainsFunc(key, func(r rune) bool { return r != '/' && r != '-' && !yaml.IsInName(r) })
}

// isValue reports whether a selector can name a value.
func isValue(value string) bool {
	return value != "" && len(value) <= yaml.MaxNameBytes && value == strings.TrimSpace(value) &&
		!strings.ContainsAny(value, ",=!()") && !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) })
}
