package pipeline

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// InPlace is the Directory of a definition whose paths stay relative, so that its state can move with its files.
const InPlace = "."

// Definition is one pipeline of a file as it is sent and stored: all that it takes to get the same Spec anywhere.
type Definition struct {
	Name string `json:"name"`
	// File names the file in errors, and Text is the pipeline's part of it.
	File string `json:"file"`
	Text string `json:"text"`
	// Values has a NUL between each two. They go in the place of each NUL in Text, which like pipelines can thereby share,
	// unless Columns is set. Text is then a template, Values is its row, and Columns has their names, with spaces between.
	Values  string `json:"values,omitempty"`
	Columns string `json:"columns,omitempty"`
	// Variables holds the environment variables that Text uses, but for its secrets. Definitions may share it.
	Variables map[string]string `json:"variables,omitempty"`
	// Directory is where its relative paths start: an absolute path, or InPlace.
	Directory string `json:"directory"`
	// Code is nil unless it calls code of its user's.
	Code *code.Needs `json:"code,omitempty"`
	// Group is set by GroupDefinition.
	Group bool `json:"group,omitempty"`
	// Rehearsal is set by TrialCopy. Workers of other releases know it by this name.
	Rehearsal *Trial `json:"rehearsal,omitempty"`

	// streaming has every source parsed as endless.
	streaming bool
}

// Define checks a pipeline file as Parse does, and returns a definition of each of its pipelines.
// None holds anything of the others, not even its place among them. directory must be absolute.
func Define(
	file string, data []byte, lookupEnv func(string) (string, bool), directory string, provided ...code.Provider,
) ([]Definition, error) {
	return DefineFrom(file, bytes.NewReader(data), lookupEnv, directory, provided...)
}

// DefineFrom is Define for a file that need not fit in memory.
func DefineFrom(
	file string, source io.Reader, lookupEnv func(string) (string, bool), directory string, provided ...code.Provider,
) ([]Definition, error) {
	p := newParser(file, lookupEnv, provided)
	p.directory = directory
	b := &bulkParser{shapes: newShapeTable(), defines: true}
	var definitions []Definition
	for m := range p.documents(source, &b.texts) {
		if member, like := b.match(m); member != nil && p.take(member.Name, like.readsStdin) {
			m.Name, m.Variables, m.Code = member.Name, like.definition.Variables, like.definition.Code
			definitions = append(definitions, m.Definition)
		} else if own, spec := p.parseInFull(m); spec != nil {
			definitions = append(definitions, own.definition(m, spec))
		}
	}
	if err := p.fileError(); err != nil {
		return nil, err
	}
	return definitions, nil
}

// take adds a pipeline to those of the file, unless it may clash with them.
func (p *parser) take(name string, readsStdin bool) bool {
	if name = strings.ToLower(name); readsStdin || p.taken[name] || len(p.taken) == maxPipelines {
		return false
	}
	p.taken[name] = true
	return true
}

// source returns the text of the pipeline or its template.
func (d Definition) source() string {
	if d.Columns != "" || d.Values == "" {
		return d.Text
	}
	return yaml.FillGaps(d.Text, strings.Split(d.Values, yaml.Gap))
}

// SameText reports whether two definitions say the same, whichever file and directory they come from.
func (d Definition) SameText(other Definition) bool {
	return d.Name == other.Name && d.Group == other.Group && d.Columns == other.Columns &&
		maps.Equal(d.Variables, other.Variables) && d.Code.Equal(other.Code) &&
		(d.Text == other.Text && d.Values == other.Values || d.Columns == "" && d.source() == other.source())
}

// Equal reports whether two definitions are sure to give the same Spec.
func (d Definition) Equal(other Definition) bool {
	return d.Directory == other.Directory && d.SameText(other)
}

// surroundings spells what the meaning of the text depends on, beside the values in it.
func (d Definition) surroundings() string {
	spelled := d.Directory + yaml.Gap + d.Columns
	if len(d.Variables) > 0 {
		spelled += yaml.Gap + strings.Join(slices.Sorted(maps.Keys(d.Variables)), " ")
	}
	if d.Code != nil {
		needs, _ := json.Marshal(d.Code) //nolint:errchkjson // It came as JSON, or will go as that.
		spelled += yaml.Gap + string(needs)
	}
	return spelled
}

// document returns one that has no tree yet.
func (d Definition) document() document {
	p := parser{userCode: userCodeOf(d.Code.Providers()), knownSchemes: knowing(schemes()), stored: true}
	p.File, p.LookupEnv = d.File, func(name string) (string, bool) {
		value, set := d.Variables[name]
		return value, set
	}
	if p.streaming = d.streaming; d.Columns != "" {
		own := &yaml.Row{Columns: strings.Fields(d.Columns), Values: strings.Split(d.Values, yaml.Gap)}
		if len(own.Values) == len(own.Columns) {
			p.Row = own
		}
	}
	return document{Definition: d, blank: p}
}

// Parse returns the pipeline, with every path in its Directory. It reads neither the environment nor the disk.
func (d Definition) Parse() (*Spec, error) { return d.spec(true) }

// ParseInPlace is Parse for a process that runs in the Directory. It leaves the paths as they are written.
func (d Definition) ParseInPlace() (*Spec, error) { return d.spec(false) }

func (d Definition) spec(absolute bool) (*Spec, error) {
	if d.Rehearsal != nil {
		return d.parseTrialCopy()
	}
	_, spec, err := d.parse()
	if err != nil {
		return nil, err
	}
	if absolute {
		spec.anchor(d.Directory)
	}
	if d.Group {
		return spec.group(d.Name)
	}
	return spec, nil
}

func (d Definition) parse() (m document, spec *Spec, err error) {
	m = d.document()
	p, documents := m.blank, 0
	p.taken = map[string]bool{}
	for text := range p.Excerpts(strings.NewReader(d.source())) {
		own := m
		own.excerpt = text
		if p.locateIn(&own); own.tree != nil {
			_, spec = p.parseInFull(own)
			m, documents = own, documents+1
		}
	}
	if err := p.fileError(); err != nil {
		return m, nil, err
	}
	if documents > 1 {
		return m, nil, d.admits("")
	}
	if err := d.admits(spec.Name); err != nil {
		return m, nil, err
	}
	return m, spec, nil
}

// admits checks a definition whose text is that of a pipeline with this name.
func (d Definition) admits(name string) error {
	isCopy := d.Rehearsal != nil && strings.HasPrefix(d.Name, name+trialMark)
	switch {
	case name == "":
		return fmt.Errorf("the definition of %q must hold that one pipeline and no other", d.Name)
	case name != d.Name && !d.Group && !isCopy:
		return fmt.Errorf(`the definition is named %q, and the pipeline in its text %q; give both the same "name"`, d.Name, name)
	case !filepath.IsAbs(d.Directory) && d.Directory != InPlace:
		return errors.New("the directory of a definition must be an absolute path")
	default:
		return nil
	}
}
