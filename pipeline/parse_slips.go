package pipeline

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// slip refuses what would run, but cannot be what its author meant.
// A stored definition keeps its slips, since the release that accepted it may not have known them.
func (p *parser) slip(n *yaml.Node, format string, arguments ...any) {
	if !p.stored {
		p.Fail(n, format, arguments...)
	}
}

// checkFileName refuses a URL of files that is meant for a shell, for another system, or for an archive that we cannot open.
// It quotes none, since a mistyped URL may hold a password.
func (p *parser) checkFileName(at *yaml.Node, url string) {
	const orFile = `, or start with "./" if it is a file's name`
	const hostAndPort = `^([a-zA-Z][\w.-]*|\d+(\.\d+){3}):\d{2,5}$`
	first, _, _ := strings.Cut(url, "/")
	name, _, hasColon := strings.Cut(first, ":")
	isNamed := func(s scheme) bool { return name != "" && (name == s.Name || name == s.Secure) }
	switch extension := extensionOf(url); {
	case first == "~":
		p.slip(at, `only a shell expands "~"; write ${HOME}`+orFile)
	case strings.HasPrefix(url, "$") && !strings.HasPrefix(url, "${"):
		p.slip(at, "a variable needs braces; write it as ${NAME}"+orFile)
	case hasColon && slices.ContainsFunc(p.schemes, isNamed) && !strings.HasPrefix(url, name+"://"):
		p.slip(at, `write two slashes after %q`+orFile, name+":")
	case hasColon && regexp.MustCompile(hostAndPort).MatchString(first):
		p.slip(at, "an address needs a scheme; put one such as tcp:// or kafka:// before it"+orFile)
	case slices.Contains([]string{".bz2", ".xz", ".lz4", ".zip", ".7z", ".tar", ".tgz"}, extension):
		p.slip(at, `%s archives are not supported; use single files that end in .gz or .zst, or a pipe and the url "-"`, extension)
	}
}

// checkOutputName refuses a path that is meant to stand for many. A "${" that is left in it was escaped on purpose.
func (p *parser) checkOutputName(at *yaml.Node, path string) {
	if !strings.ContainsAny(path, "*{%") {
		return
	}
	if found := regexp.MustCompile(`\*|\$?\{\w+\}|%Y`).FindString(path); found != "" && found[0] != '$' {
		p.slip(at, `%q is not filled in where files are written; name one file, or a directory that ends in "/"`, found)
	}
}

// checkEventTime refuses a step that would measure time by the moment when a file is read, though its records have a time.
func (p *parser) checkEventTime(d *draft) {
	if operation, waits := d.Operation.(waiting); !waits || p.Err != nil || d.Endless || operation.longestWait() == 0 {
		return
	}
	for _, source := range endsOf(d.Step, func(step *Step) []*Step { return step.From }) {
		read, reads := source.Operation.(*Read)
		at := slices.IndexFunc(source.Output, func(field record.Field) bool { return field.Type == record.Time })
		if reads && read.Time < 0 && at >= 0 && read.Capabilities().Files && !strings.HasPrefix(read.URL, "/dev/") {
			p.slip(d.body, `%q names no "time", so this step would go by the moment when the file is read; add "time: %s" to it`,
				source.Name, source.Output[at].Name)
		}
	}
}
