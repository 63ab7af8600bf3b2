package rejects

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"

	"github.com/tsalps/tsalps/pipeline"
)

const defaultSuffix = ".rejects.jsonl"

// StateKey stands for the rejects, followed by their URL, among the state keys of steps.
const StateKey = "rejects "

// DefaultFile returns where the rejects of a pipeline in one process go unless it names a place.
func DefaultFile(name string) string { return name + defaultSuffix }

// URL returns where the rejects of a job in one process go.
func URL(spec *pipeline.Spec) string { return cmp.Or(spec.Rejection.URL(), DefaultFile(spec.Name)) }

// SetAside numbers an earlier run's rejects, so that they are neither lost nor taken for this run's.
func SetAside(path string) error {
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

// NewDefaultMatcher returns a test for the default rejects of any pipeline, which globs and directories leave out.
func NewDefaultMatcher() func(path string) bool {
	return regexp.MustCompile(regexp.QuoteMeta(defaultSuffix) + `(\.\d+)?$`).MatchString
}
