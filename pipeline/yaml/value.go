package yaml

import (
	"encoding/json"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tsalps/tsalps/pipeline/calendar"
	"github.com/tsalps/tsalps/pipeline/suggest"
)

// Word returns the text of n if it is one of the known words, and "" otherwise. kind says in errors what those are.
func (p *Parser) Word(n *Node, kind string, known ...string) string {
	word := p.Text(n)
	switch {
	case n == nil || p.Err != nil:
	case slices.Contains(known, word):
		return word
	default:
		p.Fail(n, "%s", suggest.Unknown(kind, word, known))
	}
	return ""
}

// Keys checks that n, if present, is a mapping whose keys are all known.
func (p *Parser) Keys(n *Node, kind string, known ...string) {
	if n != nil && n.Shape != Mapping {
		p.Fail(n, "%s be a mapping with keys among %s, not %s", n.Must(), suggest.List(known), n.Shape)
	}
	for _, e := range p.Pairs(n) {
		p.Word(e.Key, kind, known...)
	}
}

// Must starts a sentence about what n must be.
func (n *Node) Must() string {
	if n.Key == "" {
		return "this must"
	}
	return strconv.Quote(n.Key) + " must"
}

// Require returns the value of a key that must be there. It is never nil.
func (p *Parser) Require(parent *Node, key string) *Node {
	child := parent.Get(key)
	if child == nil {
		p.Fail(parent, "the key %q is missing", key)
		return &Node{}
	}
	return child
}

// Is reports whether n is present and has the shape that it must.
func (p *Parser) Is(n *Node, wanted Shape) bool {
	if n != nil && n.Shape != wanted {
		p.Fail(n, "%s be %s, not %s", n.Must(), wanted, n.Shape)
	}
	return n != nil && n.Shape == wanted
}

// Pairs reads a mapping, which may be left out.
func (p *Parser) Pairs(n *Node) []Entry {
	if !p.Is(n, Mapping) {
		return nil
	}
	return n.Entries
}

// List takes a lone value as a list of one.
func (p *Parser) List(n *Node) []*Node {
	switch {
	case n == nil:
		return nil
	case n.Shape == Sequence:
		return n.Items
	default:
		return []*Node{n}
	}
}

// Text reads a scalar that may be left out, but not be empty.
func (p *Parser) Text(n *Node) string {
	if !p.Is(n, Scalar) {
		return ""
	}
	if p.Settle(n); n.Text == "" {
		p.Fail(n, "%s not be empty", n.Must())
	}
	return n.Text
}

// Boolean reads true or false, and is false if left out.
func (p *Parser) Boolean(n *Node) bool {
	text := p.Text(n)
	if n != nil && !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false") {
		p.Fail(n, "%s be true or false, not %q", n.Must(), text)
	}
	return strings.EqualFold(text, "true")
}

// Integer reads a whole number from low to high, and is fallback if left out.
func (p *Parser) Integer(n *Node, fallback, low, high int64) int64 {
	if n == nil {
		return fallback
	}
	value, err := strconv.ParseInt(strings.ReplaceAll(p.Text(n), "_", ""), 10, 64)
	switch {
	case err == nil && low <= value && value <= high:
		return value
	case high == math.MaxInt64:
		p.Fail(n, "%s be a whole number of %d or more, not %q", n.Must(), low, n.Text)
	default:
		p.Fail(n, "%s be a whole number from %d to %d, not %q", n.Must(), low, high, n.Text)
	}
	return fallback
}

// Number is Integer for any number.
func (p *Parser) Number(n *Node, fallback, low, high float64) float64 {
	if n == nil {
		return fallback
	}
	value, err := strconv.ParseFloat(strings.ReplaceAll(p.Text(n), "_", ""), 64)
	if err == nil && low <= value && value <= high {
		return value
	}
	p.Fail(n, "%s be a number from %s to %s, not %q",
		n.Must(), strconv.FormatFloat(low, 'f', -1, 64), strconv.FormatFloat(high, 'f', -1, 64), n.Text)
	return fallback
}

// Duration reads a length of time that may be zero, as it is when left out.
func (p *Parser) Duration(n *Node) time.Duration {
	if n == nil {
		return 0
	}
	d, ok := calendar.ParseDuration(p.Text(n))
	if !ok {
		p.Fail(n, "%s be a duration such as 200us, 500ms, 10s, 5m, 2h or 1d, up to %dd, not %q",
			n.Must(), calendar.MaxDuration/calendar.Day, n.Text)
	}
	return d
}

// Period reads a length of time that is more than zero.
func (p *Parser) Period(n *Node, fallback time.Duration) time.Duration {
	if n == nil {
		return fallback
	}
	d := p.Duration(n)
	if d == 0 {
		p.Fail(n, "%s be more than zero", n.Must())
	}
	return d
}

// AnyText is Text for a value that may be empty.
func (p *Parser) AnyText(n *Node) string {
	if p.Is(n, Scalar) {
		p.Settle(n)
	}
	return n.Text
}

// Untyped reads a value as JSON would have it.
func (p *Parser) Untyped(n *Node) any {
	switch n.Shape {
	case Mapping:
		members := map[string]any{}
		for _, e := range n.Entries {
			members[e.Key.Text] = p.Untyped(e.Value)
		}
		return members
	case Sequence:
		items := []any{}
		for _, item := range n.Items {
			items = append(items, p.Untyped(item))
		}
		return items
	case Scalar:
		if text := p.AnyText(n); n.style == plain && json.Valid([]byte(text)) && !strings.ContainsAny(text, `"[{`) {
			return json.RawMessage(text)
		}
		return n.Text
	default:
		return nil
	}
}

// Moment reads a date or a time, which is zero if left out. others names what else the value could have been.
func (p *Parser) Moment(n *Node, others string) time.Time {
	// In a URL's parameters, the plus sign of a zone has become a space.
	text := strings.ReplaceAll(p.Text(n), " ", "+")
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment
		}
	}
	if n != nil {
		p.Fail(n, "%s be %sa time such as 2026-05-01T12:00:00Z, not %q", n.Must(), others, n.Text)
	}
	return time.Time{}
}

// Zone returns the time zone that n names.
func (p *Parser) Zone(n *Node) *time.Location {
	zone, err := calendar.Zone(p.Text(n))
	if err != nil {
		p.Fail(n, "%v", err)
	}
	return zone
}

// Query returns the parameters of a URL as a mapping.
func (p *Parser) Query(n *Node, rawQuery string) *Node {
	values, err := url.ParseQuery(rawQuery)
	if err != nil {
		p.Fail(n, "the parameters must look like ?count=1000&skew=1.2, with %%25 for a percent sign and %%3B for a semicolon")
	}
	query := &Node{Shape: Mapping}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if len(values[name]) > 1 {
			p.Fail(n, "the parameter %q appears twice", name)
		}
		query.Entries = append(query.Entries, Entry{n.Part("", name), n.Part(name, values[name][0])})
	}
	return query
}

// Expression returns the source of an expression. Parameters go into it as asLiteral spells them.
func (p *Parser) Expression(n *Node, asLiteral Escaping) string {
	if n.Shape == Sequence || n.Shape == Mapping {
		p.Fail(n, "%s be an expression, but YAML reads it as %s; if it is one, %s", n.Must(), n.Shape, quoteAdvice)
	}
	if p.Row != nil && !n.IsExpression {
		p.expand(n, asLiteral)
	}
	n.IsExpression = true
	return p.Text(n)
}
