package dataplane

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
)

const defaultRejectsSuffix = ".rejects.jsonl"

// rejectsURL returns where the rejects of a job in one process go.
func rejectsURL(spec *pipeline.Spec) string {
	return cmp.Or(spec.Rejection.URL(), spec.Name+defaultRejectsSuffix)
}

// OwnFiles are the files of a process that its pipelines do not name. Each may be empty.
type OwnFiles struct {
	// Source is the pipeline file.
	Source string
	// Stdin and Stdout are paths to the files that the shell has put behind those streams.
	Stdin, Stdout string
}

// CheckPaths refuses pipelines that, each run by itself, would overwrite their input or each other's output.
func CheckPaths(own OwnFiles, specs ...*pipeline.Spec) error {
	paths := NewPaths(own)
	for _, spec := range specs {
		if spec.Rehearsal != nil {
			continue // It has no input or output.
		}
		var writes []*pipeline.Write
		for _, step := range spec.Steps {
			if write, ok := step.Operation.(*pipeline.Write); ok {
				writes = append(writes, write)
			}
		}
		paths.Add(spec.Name, "", spec.Reads(), writes, spec.Rejection)
	}
	return paths.Check()
}

// Paths is CheckPaths for any number of pipelines, of which some may run in groups.
type Paths struct {
	own   OwnFiles
	reads []*pipeline.Read
	// outputs are all but the default rejects, which are in defaults.
	outputs, defaults []file.Output
}

// NewPaths returns those of no pipeline.
func NewPaths(own OwnFiles) *Paths {
	paths := &Paths{own: own}
	if own.Source != "" {
		paths.reads = append(paths.reads, &pipeline.Read{URL: own.Source})
	}
	return paths
}

// Add takes a pipeline's. sharer is empty for one that runs by itself, and otherwise equal
// for the members of one group, which may write to the same file or directory.
func (p *Paths) Add(name, sharer string, reads []*pipeline.Read, writes []*pipeline.Write, rejection pipeline.Rejection) {
	for _, read := range reads {
		if read.URL == pipeline.StandardStream && p.own.Stdin != "" {
			read = &pipeline.Read{URL: p.own.Stdin}
		}
		p.reads = append(p.reads, read)
	}
	switch {
	case rejection.Place == nil:
		p.defaults = append(p.defaults, file.Output{URL: name + defaultRejectsSuffix, Sharer: name})
	case sharer == "":
		p.addWrite(rejection.Place, "")
	default: // Rejects have a sink of their own.
		p.addWrite(rejection.Place, rejectsKey+sharer)
	}
	for _, write := range writes {
		p.addWrite(write, sharer)
	}
}

func (p *Paths) addWrite(write *pipeline.Write, sharer string) {
	if !write.IsLocal() && !write.IsStore() {
		return
	}
	output := file.Output{URL: write.URL, Extension: format.Extension(write.Format), Sharer: sharer}
	if write.URL == pipeline.StandardStream && p.own.Stdout != "" {
		output.URL = p.own.Stdout
	}
	p.outputs = append(p.outputs, output)
}

// Check refuses the pipelines if they would overwrite their input or each other's output.
func (p *Paths) Check() error {
	if err := p.checkDefaultRejects(); err != nil {
		return err
	}
	return file.Overlap(p.reads, p.outputs)
}

// setAside numbers an earlier run's rejects, so that they are neither lost nor taken for this run's.
func setAside(path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for number := 1; ; number++ {
		numbered := fmt.Sprintf("%s.%d", path, number)
		if _, err := os.Lstat(numbered); err != nil {
			return os.Rename(path, numbered)
		}
	}
}

// newRejectsMatcher returns a test for the default rejects of any pipeline, which globs and directories leave out.
func newRejectsMatcher() func(path string) bool {
	return regexp.MustCompile(regexp.QuoteMeta(defaultRejectsSuffix) + `(\.\d+)?$`).MatchString
}

// checkDefaultRejects refuses a step that names a file where rejects go by default.
func (p *Paths) checkDefaultRejects() error {
	isRejects := newRejectsMatcher()
	reads := slices.DeleteFunc(slices.Clone(p.reads), func(read *pipeline.Read) bool { return !isRejects(read.URL) })
	outputs := slices.DeleteFunc(slices.Clone(p.outputs), func(output file.Output) bool { return !isRejects(output.URL) })
	if len(reads)+len(outputs) == 0 {
		return nil
	}
	err := file.Overlap(reads, append(p.defaults, outputs...))
	for i := 0; err != nil && i < len(p.defaults); i++ {
		if url := p.defaults[i].URL; strings.Contains(err.Error(), strconv.Quote(url)) {
			return fmt.Errorf("%w; or set rejects, whose default is %s", err, url)
		}
	}
	return err
}
