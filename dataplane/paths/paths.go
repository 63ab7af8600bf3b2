// Package paths refuses pipelines that would overwrite their own input, or each other's output.
package paths

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tsalps/tsalps/dataplane/connector/file/overlap"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/dataplane/rejects"
	"github.com/tsalps/tsalps/pipeline"
)

// OwnFiles are the files of a process that its pipelines do not name. Each may be empty.
type OwnFiles struct {
	// Source is the pipeline file.
	Source string
	// Stdin and Stdout are paths to the files that the shell has put behind those streams.
	Stdin, Stdout string
}

// Check refuses pipelines that, each run by itself, would overwrite their input or each other's output.
func Check(own OwnFiles, specs ...*pipeline.Spec) error {
	set := NewSet(own)
	for _, spec := range specs {
		if spec.Trial != nil {
			continue // It has no input or output.
		}
		var writes []*pipeline.Write
		for _, step := range spec.Steps {
			if write, ok := step.Operation.(*pipeline.Write); ok {
				writes = append(writes, write)
			}
		}
		set.Add(spec.Name, "", spec.Reads(), writes, spec.Rejection)
	}
	return set.Check()
}

// Set is Check for any number of pipelines, of which some may run in groups.
type Set struct {
	own   OwnFiles
	reads []*pipeline.Read
	// outputs are all but the default rejects, which are in defaults.
	outputs, defaults []overlap.Output
}

// NewSet returns one with the paths of no pipeline.
func NewSet(own OwnFiles) *Set {
	set := &Set{own: own}
	if own.Source != "" {
		set.reads = append(set.reads, &pipeline.Read{URL: own.Source})
	}
	return set
}

// Add takes a pipeline's. sharer is empty for one that runs by itself, and otherwise equal
// for the members of one group, which may write to the same file or directory.
func (p *Set) Add(name, sharer string, reads []*pipeline.Read, writes []*pipeline.Write, rejection pipeline.Rejection) {
	for _, read := range reads {
		if read.URL == pipeline.StandardStream && p.own.Stdin != "" {
			read = &pipeline.Read{URL: p.own.Stdin}
		}
		p.reads = append(p.reads, read)
	}
	switch {
	case rejection.Place == nil:
		p.defaults = append(p.defaults, overlap.Output{URL: rejects.DefaultFile(name), Sharer: name})
	case sharer == "":
		p.addWrite(rejection.Place, "")
	default: // Rejects have a sink of their own.
		p.addWrite(rejection.Place, rejects.StateKey+sharer)
	}
	for _, write := range writes {
		p.addWrite(write, sharer)
	}
}

func (p *Set) addWrite(write *pipeline.Write, sharer string) {
	if !write.IsLocal() && !write.IsStore() {
		return
	}
	output := overlap.Output{URL: write.URL, Extension: format.Extension(write.Format), Sharer: sharer}
	if write.URL == pipeline.StandardStream && p.own.Stdout != "" {
		output.URL = p.own.Stdout
	}
	p.outputs = append(p.outputs, output)
}

// Check refuses the pipelines if they would overwrite their input or each other's output.
func (p *Set) Check() error {
	if err := p.checkDefaultRejects(); err != nil {
		return err
	}
	return overlap.Check(p.reads, p.outputs)
}

// checkDefaultRejects refuses a step that names a file where rejects go by default.
func (p *Set) checkDefaultRejects() error {
	isRejects := rejects.NewDefaultMatcher()
	reads := slices.DeleteFunc(slices.Clone(p.reads), func(read *pipeline.Read) bool { return !isRejects(read.URL) })
	outputs := slices.DeleteFunc(slices.Clone(p.outputs), func(output overlap.Output) bool { return !isRejects(output.URL) })
	if len(reads)+len(outputs) == 0 {
		return nil
	}
	err := overlap.Check(reads, append(p.defaults, outputs...))
	for i := 0; err != nil && i < len(p.defaults); i++ {
		if url := p.defaults[i].URL; strings.Contains(err.Error(), strconv.Quote(url)) {
			return fmt.Errorf("%w; or set rejects, whose default is %s", err, url)
		}
	}
	return err
}
