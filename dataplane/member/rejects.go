package member

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/dataplane/match"
	"github.com/tsalps/tsalps/dataplane/rejects"
	"github.com/tsalps/tsalps/pipeline"
)

// MarkOf returns the mark of a reject that concerns all members with some decoding.
func MarkOf(decoding string) string { return fmt.Sprintf("read-%x", xxh3.HashString(decoding)) }

// RejectsOf returns those of a group's rejects that are one member's, as it would have them alone.
func RejectsOf(definition pipeline.Definition, lines []byte) ([]byte, error) {
	m, err := pipeline.NewCatalogue().Member(definition)
	if err != nil || m.Shape == nil || m.Rejection.Action == pipeline.Skip {
		return nil, err
	}
	var own bytes.Buffer
	encoder := rejects.NewEncoder(&own)
	for line := range bytes.Lines(lines) {
		var reject rejects.Reject
		if json.Unmarshal(line, &reject) == nil && Claim(&reject, m) {
			_ = encoder.Encode(reject) // Strings and numbers always encode.
		}
	}
	return own.Bytes(), nil
}

// Claim reports whether a group's reject concerns a member, and makes it read as that one's own.
func Claim(r *rejects.Reject, m *pipeline.Member) bool {
	name, marks := r.Pipeline, strings.Fields(r.Shared)
	if r.Pipeline, r.Shared = "", ""; name != "" {
		return name == m.Name
	}
	if m.Topic != "" && r.Message != nil {
		var filter match.Topics[bool]
		if filter.Put(m.Topic, true); filter.AppendMatches(nil, []byte(r.Message.Topic)) == nil {
			return false
		}
	}
	if len(marks) == 0 || slices.Contains(marks, MarkOf(m.Shape.Decoding)) {
		r.Step = m.StepNames[0]
		return true
	}
	place, concerned := match.Concerns(m, marks[0])
	r.Step = m.StepNames[place]
	return concerned
}
