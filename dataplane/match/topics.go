package match

import (
	"bytes"
	"strings"
)

// Topics maps MQTT topic filters to values, and finds those of a topic at a cost that follows its levels.
// The zero Topics is empty.
type Topics[T any] struct {
	// exact holds the filters with no wildcard, and root leads to the others.
	exact map[string]T
	root  branch[T]
}

// branch is the filters that start with the same levels.
type branch[T any] struct {
	next  map[string]*branch[T]
	value T
	isSet bool
}

func isWild(filter string) bool { return strings.ContainsAny(filter, "+#") }

// Put gives a filter its value.
func (t *Topics[T]) Put(filter string, value T) {
	if !isWild(filter) {
		if t.exact == nil {
			t.exact = map[string]T{}
		}
		t.exact[filter] = value
		return
	}
	b := &t.root
	for level := range strings.SplitSeq(filter, "/") {
		if b.next == nil {
			b.next = map[string]*branch[T]{}
		}
		if b.next[level] == nil {
			b.next[level] = &branch[T]{}
		}
		b = b.next[level]
	}
	b.value, b.isSet = value, true
}

// Get returns the value of this very filter.
func (t *Topics[T]) Get(filter string) (value T, found bool) {
	if !isWild(filter) {
		value, found = t.exact[filter]
		return value, found
	}
	b := &t.root
	for level := range strings.SplitSeq(filter, "/") {
		if b = b.next[level]; b == nil {
			return value, false
		}
	}
	return b.value, b.isSet
}

// Delete takes a filter out.
func (t *Topics[T]) Delete(filter string) {
	if delete(t.exact, filter); isWild(filter) {
		t.root.delete(strings.Split(filter, "/"))
	}
}

func (b *branch[T]) delete(levels []string) {
	if len(levels) == 0 {
		*b = branch[T]{next: b.next}
	} else if next := b.next[levels[0]]; next != nil {
		if next.delete(levels[1:]); !next.isSet && len(next.next) == 0 {
			delete(b.next, levels[0])
		}
	}
}

// AppendMatches appends the value of each filter that a topic matches.
func (t *Topics[T]) AppendMatches(values []T, topic []byte) []T {
	if value, found := t.exact[string(topic)]; found {
		values = append(values, value)
	}
	if len(t.root.next) == 0 {
		return values
	}
	// A filter that starts with a wildcard leaves out the broker's own topics.
	return t.root.appendMatches(values, topic, true, !bytes.HasPrefix(topic, []byte("$")))
}

// appendMatches takes the levels of the topic that follow those of the branch, if there are more.
func (b *branch[T]) appendMatches(values []T, rest []byte, more, wild bool) []T {
	if all := b.next["#"]; all != nil && wild {
		values = append(values, all.value)
	}
	if !more {
		if b.isSet {
			values = append(values, b.value)
		}
		return values
	}
	level, rest, more := bytes.Cut(rest, []byte("/"))
	if next := b.next[string(level)]; next != nil && !bytes.ContainsAny(level, "+#") {
		values = next.appendMatches(values, rest, more, true)
	}
	if one := b.next["+"]; one != nil && wild {
		values = one.appendMatches(values, rest, more, true)
	}
	return values
}
