package pipeline

import (
	"maps"
	"slices"
	"strings"
)

// addSource adds the URL of the first read to the key, but for an MQTT topic filter, which it returns.
func (w *binding) addSource() (topic string) {
	if w.survey.read == nil {
		return ""
	}
	var read Read
	if w.sourceURL(w.survey.read, &read); w.err != nil || read.Subscription() == nil {
		w.key = appendText(appendText(w.key, read.URL), read.access)
		return ""
	}
	if w.key = appendText(appendText(w.key, read.place()), read.whyAlone()); FormatOf(read.URL) != "" {
		w.key = appendText(w.key, extensionOf(read.URL))
	}
	return strings.Clone(read.Subscription().Filter)
}

// addRejection adds the rejects to the key, but for the pipeline's name in that of a file.
func (w *binding) addRejection(name string) Rejection {
	n := w.tree.get("rejects")
	rejection := w.rejection(n)
	if n == nil || w.err != nil {
		return Rejection{}
	}
	if rejection.Place != nil {
		rejection.Place.anchor(w.manuscript.Directory)
	}
	if pattern := rejection.placeFor(name, gap); pattern != nil {
		w.key = appendText(appendText(append(w.key, '*'), pattern.URL), pattern.options)
	} else {
		w.key = n.appendSpelling(w.key)
	}
	return rejection
}

// addVariables moves those that have been used so far into the key.
func (w *binding) addVariables() {
	if w.defines {
		for _, name := range slices.Sorted(maps.Keys(w.variables)) {
			w.key = appendText(appendText(w.key, name), w.variables[name])
		}
	}
	w.variables, w.key = nil, append(w.key, endMark)
}

// knownWrite is the spelling of a pipeline's writes, and the place of its rejects, which none of them may have.
type knownWrite struct {
	kin               *precedent
	spelling, rejects string
}

// boundWrite is a write, and what it adds to a key.
type boundWrite struct {
	writes []*Write
	key    string
}

// addWrites returns the writes, and adds to the key how they encode rows.
func (w *binding) addWrites(kin *precedent, rejection Rejection) []*Write {
	w.addVariables()
	start, steps := len(w.key), w.tree.get("steps")
	for _, step := range kin.steps {
		if _, writes := step.Operation.(*Write); writes {
			w.key = steps.items[step.item].get("write").appendSpelling(w.key)
		}
	}
	known := knownWrite{kin, string(w.key[start:]), rejection.URL()}
	if bound, found := w.writes[known]; found {
		w.key = append(w.key[:start], bound.key...)
		return bound.writes
	}
	w.key, w.skipsOptions = w.key[:start], true
	writes := make([]*Write, 0, len(kin.member.Writes))
	for _, step := range kin.steps {
		if _, isWrite := step.Operation.(*Write); isWrite && w.err == nil {
			write := w.recheck(step, steps.items[step.item]).Operation.(*Write)
			write.anchor(w.manuscript.Directory)
			writes, w.key = append(writes, write), appendText(w.key, write.encoding())
		}
	}
	if w.addVariables(); w.err == nil {
		remember(&w.writes, known, boundWrite{writes, string(w.key[start:])})
	}
	return writes
}
