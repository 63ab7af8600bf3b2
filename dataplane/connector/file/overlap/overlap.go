// Package overlap keeps a run from destroying its own input or output.
package overlap

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/parts"
	"github.com/tsalps/tsalps/dataplane/connector/store"
	"github.com/tsalps/tsalps/pipeline"
)

// Output is a place that is written.
type Output struct {
	URL string
	// Extension is that of the parts, if the place is a directory.
	Extension string
	// Sharer, unless it is empty, is equal for outputs that go through one sink if they name the same path.
	Sharer string
}

// Check refuses outputs that would overwrite an input, be read back as one, or collide with each other.
// It takes time in proportion to their number.
func Check(reads []*pipeline.Read, outputs []Output) error {
	all := targets{
		byPath: map[string]*target{}, byIdentity: map[file.Identity]*target{}, inside: map[string][]*target{},
		folders: map[string]string{},
	}
	var remote []Output
	for _, output := range outputs {
		if hasScheme(output.URL) {
			remote = append(remote, output)
		} else if err := all.add(output); err != nil {
			return err
		}
	}
	type place struct {
		url, trace string
		follow     bool
	}
	checked := map[place]bool{}
	for _, read := range reads {
		at := place{url: read.URL, follow: read.Follow}
		if read.Replay != nil {
			at.trace = read.Replay.Trace
		}
		if checked[at] {
			continue
		}
		checked[at] = true
		if err := cmp.Or(all.checkRead(read, at.trace), checkRemoteInput(read, remote)); err != nil {
			return err
		}
	}
	return nil
}

func hasScheme(url string) bool {
	scheme, _, found := strings.Cut(url, "://")
	return found && !strings.Contains(scheme, "/")
}

func checkRemoteInput(read *pipeline.Read, outputs []Output) error {
	if !read.IsStore() {
		return nil
	}
	pattern := store.Pattern(read.URL)
	for _, output := range outputs {
		path := output.URL
		if file.IsDirectoryURL(path) {
			path += parts.Name(1, output.Extension)
		}
		if pattern.Covers(path) {
			return fmt.Errorf("the input %q would read the output %q; write somewhere else", read.URL, output.URL)
		}
	}
	return nil
}

// target is a local output, with the path that its URL resolves to.
type target struct {
	Output
	path string
	// info is nil if nothing is there yet.
	info fs.FileInfo
	// descriptor is set for one such as /dev/stdout, which several outputs may write.
	descriptor bool
}

// file returns a path that the output may create.
func (t *target) file() string {
	if file.IsDirectoryURL(t.URL) {
		return filepath.Join(t.path, parts.Name(1, t.Extension))
	}
	return t.path
}

// mayShare reports whether two outputs to one place get along.
func (t *target) mayShare(other *target) bool {
	return t.descriptor && other.descriptor || t.Sharer != "" && t.Sharer == other.Sharer && t.Extension == other.Extension &&
		filepath.Clean(t.URL) == filepath.Clean(other.URL) && file.IsDirectoryURL(t.URL) == file.IsDirectoryURL(other.URL)
}

// targets finds outputs by their place.
type targets struct {
	byPath     map[string]*target
	byIdentity map[file.Identity]*target
	// inside has those that create files in each directory.
	inside map[string][]*target
	// folders has what the directories in URLs resolve to.
	folders map[string]string
}

func (all *targets) add(output Output) error {
	info, err := os.Stat(output.URL)
	if output.URL == pipeline.StandardStream || err == nil && file.IsSpecial(info) {
		return nil
	}
	next := &target{Output: output, path: all.resolve(output.URL), info: info}
	_, next.descriptor = file.DescriptorOf(output.URL)
	other := all.byPath[next.path]
	if other == nil && info != nil {
		other = all.byIdentity[file.IdentityOf(info)]
	}
	if other != nil && next.mayShare(other) {
		return nil
	}
	if other = cmp.Or(other, all.partOwner(next)); other != nil {
		return fmt.Errorf("the outputs %q and %q would overwrite each other; give each a path of its own", other.URL, output.URL)
	}
	folder := filepath.Dir(next.file())
	if all.byPath[next.path], all.inside[folder] = next, append(all.inside[folder], next); info != nil {
		all.byIdentity[file.IdentityOf(info)] = next
	}
	return nil
}

// resolve is file.Resolve, but looks at each directory only once.
func (all *targets) resolve(url string) string {
	folder, name := filepath.Split(strings.TrimSuffix(url, "/"))
	if _, err := os.Readlink(folder + name); err == nil || name == "" {
		return file.Resolve(url)
	}
	if all.folders[folder] == "" {
		all.folders[folder] = file.Resolve(folder)
	}
	return filepath.Join(all.folders[folder], name)
}

// partOwner returns a directory of which an output would be a part, or an output that would be a part of it.
func (all *targets) partOwner(t *target) *target {
	isPart := func(t *target) bool { return parts.Number(filepath.Base(t.path)) > 0 }
	if parent := all.byPath[filepath.Dir(t.path)]; parent != nil && file.IsDirectoryURL(parent.URL) && isPart(t) {
		return parent
	}
	if at := slices.IndexFunc(all.inside[t.path], isPart); at >= 0 && file.IsDirectoryURL(t.URL) {
		return all.inside[t.path][at]
	}
	return nil
}
