package format

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/pipeline/suggest"
)

// note remembers what Warnings needs of a chunk. A field that has been seen costs nothing more.
func (d *jsonDecoder) note(chunk *jsonChunk) {
	for i, node := range d.nodes {
		for row := 0; row < len(chunk.lines) && !d.seen[i].Load(); row++ {
			if chunk.found[row*chunk.slots+node.slot].End > 0 {
				d.seen[i].Store(true)
			}
		}
	}
	if len(chunk.lines) > 0 && d.sample.Load() == nil {
		line := chunk.origin.Line(int(chunk.lines[0]))
		d.sample.Store(new(bytes.Clone(line[bytes.IndexByte(line, '{'):])))
	}
}

func (d *jsonDecoder) Warnings() []string {
	sample := d.sample.Load()
	if sample == nil {
		return nil
	}
	var warnings []string
	root := membersOf(*sample)
	for i := range d.fields {
		if field := &d.fields[i]; !d.seen[i].Load() {
			advice := explainAbsence(root, field.Path)
			warnings = append(warnings, fmt.Sprintf("field %q is always null, since no record has it: %s", field.Name, advice))
		}
	}
	return warnings
}

// membersOf returns nothing for a value that is no object.
func membersOf(value []byte) (members map[string]json.RawMessage) {
	if json.Unmarshal(value, &members) != nil {
		return nil
	}
	return members
}

// explainAbsence says which keys stand where a path breaks off.
func explainAbsence(members map[string]json.RawMessage, path []string) string {
	value, found := members[path[0]]
	list, _, indexed := strings.Cut(path[0], "[")
	switch head, _, dotted := strings.Cut(path[0], "."); {
	case indexed && members[list] != nil, len(path) > 1 && bytes.HasPrefix(value, []byte("[")):
		return fmt.Sprintf("a path does not lead into an array; read %q as json, and take %s[0] in a map step", list, list)
	case !found && dotted && members[head] != nil:
		return fmt.Sprintf("for a nested value, give the field the path %q", path[0])
	case !found:
		return suggest.Unknown("key", path[0], slices.Sorted(maps.Keys(members)))
	case len(path) > 1:
		return explainAbsence(membersOf(value), path[1:])
	}
	return ""
}
