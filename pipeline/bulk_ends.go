package pipeline

import (
	"maps"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/pipeline/yaml"
)

// addSource adds the URL of the first read to the key, but for an MQTT topic filter, which it returns.
func (w *bulkMatch) addSource() (topic string) {
	if w.outline.read == nil {
		return ""
	}
	var read Read
	if w.sourceURL(w.outline.read, &read); w.Err != nil || read.Subscription() == nil {
		w.key = yaml.AppendText(yaml.AppendText(w.key, read.URL), read.access)
		return ""
	}
	if w.key = yaml.AppendText(yaml.AppendText(w.key, read.place()), read.whyAlone()); FormatOf(read.URL) != "" {
		w.key = yaml.AppendText(w.key, extensionOf(read.URL))
	}
	return strings.Clone(read.Subscription().Filter)
}

// addRejection adds the rejects to the key, but for the pipeline's name in that of a file.
func (w *bulkMatch) addRejection(name string) Rejection {
	n := w.tree.Get("rejects")
	rejection := w.rejection(n)
	if n == nil || w.Err != nil {
		return Rejection{}
	}
	if rejection.Place != nil {
		rejection.Place.anchor(w.document.Directory)
	}
	if pattern := rejection.placeFor(name, yaml.Gap); pattern != nil {
		w.key = yaml.AppendText(yaml.AppendText(append(w.key, '*'), pattern.URL), pattern.options)
	} else {
		w.key = n.AppendSpelling(w.key)
	}
	return rejection
}

// addVariables moves those that have been used so far into the key.
func (w *bulkMatch) addVariables() {
	if w.defines {
		for _, name := range slices.Sorted(maps.Keys(w.Variables)) {
			w.key = yaml.AppendText(yaml.AppendText(w.key, name), w.Variables[name])
		}
	}
	w.Variables, w.key = nil, append(w.key, yaml.EndMark)
}

// writesKey is the spelling of a pipeline's writes, and the place of its rejects, which none of them may have.
type writesKey struct {
	similar           *prototype
	spelling, rejects string
}

// matchedWrites is a write, and what it adds to a key.
type matchedWrites struct {
	writes []*Write
	key    string
}

// addWrites returns the writes, and adds to the key how they encode rows.
func (w *bulkMatch) addWrites(similar *prototype, rejection Rejection) []*Write {
	w.addVariables()
	start, steps := len(w.key), w.tree.Get("steps")
	for _, step := range similar.steps {
		if _, writes := step.Operation.(*Write); writes {
			w.key = steps.Items[step.item].Get("write").AppendSpelling(w.key)
		}
	}
	known := writesKey{similar, string(w.key[start:]), rejection.URL()}
	if bound, found := w.writes[known]; found {
		w.key = append(w.key[:start], bound.key...)
		return bound.writes
	}
	w.key, w.skipsOptions = w.key[:start], true
	writes := make([]*Write, 0, len(similar.member.Writes))
	for _, step := range similar.steps {
		if _, isWrite := step.Operation.(*Write); isWrite && w.Err == nil {
			write := w.recheck(step, steps.Items[step.item]).Operation.(*Write)
			write.anchor(w.document.Directory)
			writes, w.key = append(writes, write), yaml.AppendText(w.key, write.encoding())
		}
	}
	if w.addVariables(); w.Err == nil {
		remember(&w.writes, known, matchedWrites{writes, string(w.key[start:])})
	}
	return writes
}
