package dataplane

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"

	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/pipeline"
)

const defaultRejectsSuffix = ".rejects.jsonl"

// rejectsURL returns where the rejects of a job in one process go.
func rejectsURL(spec *pipeline.Spec) string {
	return cmp.Or(spec.Rejects, spec.Name+defaultRejectsSuffix)
}

// CheckPaths refuses pipelines that, run together, would overwrite their input or each other's output.
func CheckPaths(specs ...*pipeline.Spec) error {
	var reads []*pipeline.Read
	var outputs []string
	for _, spec := range specs {
		if spec.Rejects != "" {
			outputs = append(outputs, spec.Rejects)
		}
		ownReads, writes := spec.Ends()
		reads, outputs = append(reads, ownReads...), append(outputs, writes...)
	}
	for _, spec := range specs {
		if err := checkDefaultRejects(spec, reads, outputs); err != nil {
			return err
		}
	}
	return file.Overlap(reads, outputs)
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

// checkDefaultRejects refuses a step that names the file where spec's rejects go by default.
func checkDefaultRejects(spec *pipeline.Spec, reads []*pipeline.Read, outputs []string) error {
	if spec.Rejects != "" {
		return nil
	}
	isRejects := newRejectsMatcher()
	var named []*pipeline.Read
	for _, read := range reads {
		if isRejects(read.URL) {
			named = append(named, read)
		}
	}
	clashing := []string{rejectsURL(spec)}
	for _, output := range outputs {
		if isRejects(output) {
			clashing = append(clashing, output)
		}
	}
	if err := file.Overlap(named, clashing); err != nil {
		return fmt.Errorf("%w; or set rejects, whose default is %s", err, clashing[0])
	}
	return nil
}
