package pipeline

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tsalps/tsalps/pipeline/calendar"
	"github.com/tsalps/tsalps/pipeline/suggest"
)

// vocabulary is the words that one place in a file allows.
type vocabulary struct {
	kind  string
	known []string
}

// word returns the text of n if it is in the vocabulary, and "" otherwise.
func (p *parser) word(n *node, v vocabulary) string {
	word := p.text(n)
	switch {
	case n == nil || p.err != nil:
	case slices.Contains(v.known, word):
		return word
	default:
		p.fail(n, "%s", suggest.Unknown(v.kind, word, v.known))
	}
	return ""
}

// keys checks that n, if present, is a mapping whose keys are all in the vocabulary.
func (p *parser) keys(n *node, v vocabulary) {
	if n != nil && n.shape != mapping {
		p.fail(n, "%s be a mapping with keys among %s, not %s", n.must(), suggest.List(v.known), n.shape)
	}
	for _, e := range p.pairs(n) {
		p.word(e.key, v)
	}
}

// must starts a sentence about what n must be.
func (n *node) must() string {
	if n.key == "" {
		return "this must"
	}
	return strconv.Quote(n.key) + " must"
}

func (p *parser) require(parent *node, key string) *node {
	child := parent.get(key)
	if child == nil {
		p.fail(parent, "the key %q is missing", key)
		return &node{}
	}
	return child
}

// is reports whether n is present and has the shape that it must.
func (p *parser) is(n *node, wanted shape) bool {
	if n != nil && n.shape != wanted {
		p.fail(n, "%s be %s, not %s", n.must(), wanted, n.shape)
	}
	return n != nil && n.shape == wanted
}

func (p *parser) pairs(n *node) []entry {
	if !p.is(n, mapping) {
		return nil
	}
	return n.entries
}

// list takes a lone value as a list of one.
func (p *parser) list(n *node) []*node {
	switch {
	case n == nil:
		return nil
	case n.shape == sequence:
		return n.items
	default:
		return []*node{n}
	}
}

func (p *parser) text(n *node) string {
	if !p.is(n, scalar) {
		return ""
	}
	if p.settle(n); n.text == "" {
		p.fail(n, "%s not be empty", n.must())
	}
	return n.text
}

func (p *parser) boolean(n *node) bool {
	text := p.text(n)
	if n != nil && !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false") {
		p.fail(n, "%s be true or false, not %q", n.must(), text)
	}
	return strings.EqualFold(text, "true")
}

func (p *parser) integer(n *node, fallback, low, high int64) int64 {
	if n == nil {
		return fallback
	}
	value, err := strconv.ParseInt(strings.ReplaceAll(p.text(n), "_", ""), 10, 64)
	switch {
	case err == nil && low <= value && value <= high:
		return value
	case high == math.MaxInt64:
		p.fail(n, "%s be a whole number of %d or more, not %q", n.must(), low, n.text)
	default:
		p.fail(n, "%s be a whole number from %d to %d, not %q", n.must(), low, high, n.text)
	}
	return fallback
}

func (p *parser) number(n *node, fallback, low, high float64) float64 {
	if n == nil {
		return fallback
	}
	value, err := strconv.ParseFloat(strings.ReplaceAll(p.text(n), "_", ""), 64)
	if err == nil && low <= value && value <= high {
		return value
	}
	p.fail(n, "%s be a number from %s to %s, not %q",
		n.must(), strconv.FormatFloat(low, 'f', -1, 64), strconv.FormatFloat(high, 'f', -1, 64), n.text)
	return fallback
}

// duration reads a length of time that may be zero, as it is when left out.
func (p *parser) duration(n *node) time.Duration {
	if n == nil {
		return 0
	}
	d, ok := calendar.ParseDuration(p.text(n))
	if !ok {
		p.fail(n, "%s be a duration such as 200us, 500ms, 10s, 5m, 2h or 1d, up to %dd, not %q",
			n.must(), calendar.MaxDuration/calendar.Day, n.text)
	}
	return d
}

// period reads a length of time that is more than zero.
func (p *parser) period(n *node, fallback time.Duration) time.Duration {
	if n == nil {
		return fallback
	}
	d := p.duration(n)
	if d == 0 {
		p.fail(n, "%s be more than zero", n.must())
	}
	return d
}
