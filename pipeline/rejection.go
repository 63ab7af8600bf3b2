package pipeline

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// Rejection says what becomes of the records that a pipeline cannot use.
type Rejection struct {
	Action RejectAction
	// Place is nil for the engine's default.
	Place *Write
	// ByMember is set for a group whose members each have a file that is named after them, as Place is after the group.
	ByMember bool
}

// URL returns that of Place, or nothing for the engine's default.
func (r Rejection) URL() string {
	if r.Place == nil {
		return ""
	}
	return r.Place.URL
}

// NamedAfter reports whether the rejects go to a file with this name in its own, by which a pipeline can take it into a group.
func (r Rejection) NamedAfter(name string) bool { return r.placeFor(name, name) != nil }

// placeFor returns the file that another pipeline would have, or nil if the place is not named after its owner.
func (r Rejection) placeFor(owner, other string) *Write {
	extension := filepath.Ext(r.URL())
	if !slices.Contains([]string{".json", ".jsonl", ".ndjson"}, extension) || !r.Place.IsLocal() {
		return nil
	}
	directory, stem := filepath.Split(strings.TrimSuffix(r.URL(), extension))
	isInWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	for at := range stem {
		after, found := strings.CutPrefix(stem[at:], owner)
		if found && strings.TrimRightFunc(stem[:at], isInWord) == stem[:at] && strings.IndexFunc(after, isInWord) != 0 {
			place := *r.Place
			place.URL = directory + stem[:at] + other + after + extension
			return &place
		}
	}
	return nil
}

// RejectAction is what is done with a rejected record, beside counting it.
type RejectAction string

// The actions.
const (
	// Keep writes the record to the rejects.
	Keep RejectAction = "keep"
	// Skip drops it.
	Skip RejectAction = "skip"
	// Halt fails the pipeline at the first.
	Halt RejectAction = "halt"
)

// rejection reads "rejects", which is a URL or a mapping.
func (p *parser) rejection(n *yaml.Node) Rejection {
	if n == nil {
		return Rejection{Action: Keep}
	}
	body := n
	if n.Shape != yaml.Mapping {
		url := yaml.Entry{Key: n.Part("", "url"), Value: n}
		body = &yaml.Node{Shape: yaml.Mapping, Line: n.Line, Column: n.Column, Entries: []yaml.Entry{url}}
	}
	place := &Write{LastResort: true, Format: JSON}
	p.sink(body, nil, place, "action")

	action := RejectAction(p.Word(body.Get("action"), "action", string(Keep), string(Skip), string(Halt)))
	switch at := body.Get("url"); {
	case at == nil:
		return Rejection{Action: cmp.Or(action, Keep)}
	case action == Skip || action == Halt:
		p.Fail(at, `with the action %s no record is kept; remove "url", or the action`, action)
	}
	p.checkWrite(body, record.Schema{{Name: "record"}}, place)
	return Rejection{Action: cmp.Or(action, Keep), Place: place}
}
