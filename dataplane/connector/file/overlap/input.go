package overlap

import (
	"fmt"
	"path/filepath"

	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/pipeline"
)

func (all *targets) checkRead(read *pipeline.Read, trace string) error {
	if trace != "" {
		if err := all.checkInput(trace, false); err != nil {
			return err
		}
	}
	if read.IsLocal() && read.URL != pipeline.StandardStream {
		return all.checkInput(read.URL, read.Follow)
	}
	return nil
}

func (all *targets) checkInput(url string, followed bool) error {
	inputs, _ := file.Match(url, nil) // Its source reports an input that cannot be read.
	for _, in := range inputs {
		if t := all.byIdentity[file.IdentityOf(in.Info)]; t != nil {
			return fmt.Errorf("the output %q would overwrite the input %q; write somewhere else", t.URL, in.Path)
		}
		if t := all.byPath[filepath.Dir(all.resolve(in.Path))]; t != nil && file.IsDirectoryURL(t.URL) && t.info != nil {
			return fmt.Errorf("the output %q holds the input %q; write to another directory", t.URL, in.Path)
		}
	}
	for _, t := range all.readBy(url) {
		// A new single file is safe from an input that is matched only once.
		if followed || file.IsDirectoryURL(t.URL) {
			return fmt.Errorf("the input %q would read the output %q; write somewhere else", url, t.URL)
		}
	}
	return nil
}

// readBy returns the outputs that create a file which url would stand for.
func (all *targets) readBy(url string) (found []*target) {
	url = file.Unescaped(url)
	pattern := file.Resolve(url)
	keep := func(folder string, wanted func(path string) bool) {
		for _, t := range all.inside[folder] {
			if wanted(t.file()) {
				found = append(found, t)
			}
		}
	}
	isVisible := func(path string) bool { return !file.IsHidden(filepath.Base(path)) }
	keep(pattern, isVisible)
	keep(file.Resolve(pipeline.UnescapeGlob(url)), isVisible)
	if file.Exists(url) || !file.IsGlob(url) {
		for _, t := range []*target{all.byPath[pattern], all.byPath[filepath.Dir(pattern)]} {
			if t != nil && t.file() == pattern {
				found = append(found, t)
			}
		}
		return found
	}
	matches := newPathMatcher(pattern)
	if !file.IsGlob(filepath.Dir(pattern)) {
		keep(filepath.Dir(pattern), matches)
		return found
	}
	for folder := range all.inside {
		keep(folder, matches)
	}
	return found
}

// newPathMatcher returns a test of whether a glob would match the file at a resolved path, if there were one.
func newPathMatcher(pattern string) func(path string) bool {
	// Only what exists can be a link to somewhere else.
	existing, _ := file.Glob(pattern)
	reached := map[string]bool{pattern: true}
	for _, path := range existing {
		reached[file.Resolve(path)] = true
	}
	if !file.IsGlob(pattern) {
		return func(path string) bool { return reached[path] }
	}
	inFolder := newPathMatcher(filepath.Dir(pattern))
	return func(path string) bool {
		return reached[path] || file.MatchName(filepath.Base(pattern), filepath.Base(path)) && inFolder(filepath.Dir(path))
	}
}
