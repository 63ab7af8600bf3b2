package label

import (
	"fmt"
	"slices"
	"strings"
)

// maxSelectorBytes bounds what one pipeline costs a search.
const maxSelectorBytes = 16 << 10

// Selector picks pipelines by their labels. The zero Selector picks all.
type Selector struct{ demands []demand }

// demand is that a label has one of some values, or any if there are none, or the opposite of that.
type demand struct {
	key      string
	values   []string
	opposite bool
}

// ParseSelector reads demands with commas between them: site=a, site!=a, site in (a,b), site notin (a,b), site and !site.
func ParseSelector(text string) (Selector, error) {
	if len(text) > maxSelectorBytes {
		return Selector{}, fmt.Errorf("the selector is longer than %d KiB", maxSelectorBytes>>10)
	}
	var selector Selector
	for rest, more := text, strings.TrimSpace(text) != ""; more; {
		var part string
		part, rest, more = cutDemand(rest)
		d, ok := parseDemand(strings.TrimSpace(part))
		if !ok {
			return Selector{}, fmt.Errorf("%.80q is no selector; write site=a, site!=a, site in (a,b), site notin (a,b), site or !site, "+
				"with commas between several", strings.TrimSpace(part))
		}
		selector.demands = append(selector.demands, d)
	}
	return selector, nil
}

// cutDemand cuts at the first comma that is not in parentheses.
func cutDemand(text string) (part, rest string, more bool) {
	inList := false
	for at, r := range text {
		if inList = r == '(' || inList && r != ')'; r == ',' && !inList {
			return text[:at], text[at+1:], true
		}
	}
	return text, "", false
}

func parseDemand(text string) (d demand, ok bool) {
	head, list, isList := strings.Cut(text, "(")
	key, value, compares := strings.Cut(text, "=")
	switch words := strings.Fields(head); {
	case isList:
		list, closed := strings.CutSuffix(list, ")")
		if !closed || len(words) != 2 || words[1] != "in" && words[1] != "notin" {
			return d, false
		}
		d = demand{key: words[0], values: strings.Split(list, ","), opposite: words[1] == "notin"}
	case compares:
		if d.key, d.opposite = strings.CutSuffix(key, "!"); !d.opposite {
			value = strings.TrimPrefix(value, "=")
		}
		d.values = []string{value}
	default:
		d.key, d.opposite = strings.CutPrefix(text, "!")
	}
	for i, value := range d.values {
		if d.values[i] = strings.TrimSpace(value); !isValue(d.values[i]) {
			return d, false
		}
	}
	slices.Sort(d.values)
	d.key = strings.TrimSpace(d.key)
	return d, isKey(d.key)
}

// Empty reports whether the selector picks all pipelines, whatever their labels.
func (s Selector) Empty() bool { return len(s.demands) == 0 }

// Matches reports whether labels meet every demand.
func (s Selector) Matches(labels Set) bool {
	for _, d := range s.demands {
		value, met := labels.get(d.key)
		if met && d.values != nil {
			_, met = slices.BinarySearch(d.values, value)
		}
		if met == d.opposite {
			return false
		}
	}
	return true
}
