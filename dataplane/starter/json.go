package starter

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// maxNestedKeys is how many keys a nested object may have before it is taken for a map, and kept whole.
const maxNestedKeys = 64

// jsonNode is all that has been seen under one key.
type jsonNode struct {
	// keys holds those of children, in the order in which they came.
	keys     []string
	children map[string]*jsonNode
	// scalars holds the values other than null, objects and arrays, and quoted is set if any was a string.
	scalars        []string
	quoted, arrays bool
}

// jsonDraft returns nil unless most lines are objects.
func jsonDraft(from sample, start []byte) *draft {
	var root jsonNode
	balance := 0
	for line := range bytes.Lines(start) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] == '{' && json.Valid(line) {
			root.see(line, 0)
			balance++
		} else if len(line) > 0 {
			balance--
		}
	}
	d, shapes := &draft{sample: from, format: pipeline.JSON}, newShapes()
	for _, key := range root.keys {
		root.children[key].declare(d, []string{key}, shapes)
	}
	if balance < 0 || len(d.fields) == 0 {
		return nil
	}
	return d
}

// see notes a valid value that lies so many levels deep.
func (n *jsonNode) see(value []byte, level int) {
	switch first := value[0]; {
	case first == 'n' || string(value) == `""`:
	case first == '[' || first == '{' && level == maxLevels:
		n.arrays = true
	case first == '{':
		n.seeMembers(value, level)
	default:
		n.scalars, n.quoted = append(n.scalars, string(bytes.Trim(value, `"`))), n.quoted || first == '"'
	}
}

func (n *jsonNode) seeMembers(object []byte, level int) {
	if n.children == nil {
		n.children = map[string]*jsonNode{}
	}
	members := json.NewDecoder(bytes.NewReader(object))
	for _, err := members.Token(); err == nil && members.More(); {
		token, _ := members.Token() // A failure shows in the value too.
		var value json.RawMessage
		if err = members.Decode(&value); err == nil {
			key := token.(string)
			if n.children[key] == nil {
				n.keys, n.children[key] = append(n.keys, key), new(jsonNode)
			}
			n.children[key].see(value, level+1)
		}
	}
}

func (n *jsonNode) declare(d *draft, path []string, shapes *shapes) {
	switch {
	case n.children == nil && !n.arrays:
		guesses := append(shapes.guesses(path[len(path)-1], n.scalars, n.quoted), guess{Type: record.JSON})
		d.add(path, guesses, shapes.whyNoNumber(n.scalars))
	case n.arrays || len(n.scalars) > 0 || len(n.keys) == 0 || len(n.keys) > maxNestedKeys || slices.Contains(n.keys, ""):
		d.add(path, []guess{{Type: record.JSON}}, "")
	default:
		for _, key := range n.keys {
			n.children[key].declare(d, append(slices.Clip(path), key), shapes)
		}
	}
}
