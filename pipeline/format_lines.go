package pipeline

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/regex"
	"github.com/tsalps/tsalps/pipeline/suggest"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// The lines of web servers' access logs. A dash is no value, and a request that is not HTTP has no method, path or protocol.
const (
	quotedText = `[^"\\]*(?:\\.[^"\\]*)*`
	commonLog  = `^(?P<client>\S+) \S+ (?:-|(?P<user>[^\[]+?)) \[(?P<time>[^\]]+)\] ` +
		`"(?:(?P<method>[A-Z-]+) (?P<path>[^ "\\]*(?:\\.[^ "\\]*)*)(?: (?P<protocol>HTTP/[\d.]+))?|` + quotedText + `)" ` +
		`(?:-|(?P<status>\d+)) (?:-|(?P<bytes>\d+))`
	// A long agent may be cut off, as syslog does, and the request is still whole.
	combinedLog = commonLog + ` "(?:-|(?P<referrer>` + quotedText + `))" "(?:-|(?P<agent>` + quotedText + `))(?:"|$)`
	// logEnd lets a server add fields of its own.
	logEnd = `(?: |$)`
)

// linesSource gives a source of lines its fields, which are the named groups of its pattern if it has one.
func (p *parser) linesSource(body *yaml.Node, read *Read) Spelling {
	fields, declared := body.Get("fields"), read.Fields
	if body.Get("pattern") == nil {
		line := sourceField("line", record.String)
		if len(declared) > 1 || len(declared) == 1 && declared[0].Field != line.Field {
			p.Fail(fields, `lines have the one field "line"; remove "fields", give a "pattern", or read json or csv`)
		}
		read.Fields = []SourceField{line}
		return Spelling{}
	}
	pattern, groups := p.pattern(body.Get("pattern"))
	read.Fields = nil
	var names []string
	for _, group := range groups {
		names = append(names, group.Name)
		before := len(read.Fields)
		for _, field := range declared {
			if slices.Equal(field.Path, group.Path) {
				read.Fields = append(read.Fields, field)
			}
		}
		taken := slices.ContainsFunc(declared, func(field SourceField) bool { return field.Name == group.Name })
		if len(read.Fields) == before && !taken {
			read.Fields = append(read.Fields, group)
		}
	}
	for _, field := range declared {
		if name := strings.Join(field.Path, "."); !slices.Contains(names, name) {
			p.Fail(fields.Get(field.Name), "%s", suggest.Unknown("group", name, names))
		}
	}
	return Spelling{Pattern: pattern}
}

// adviseOfFields adds to the error of a step that misses a field because a file of records is read as lines.
func (p *parser) adviseOfFields(d *draft) {
	if p.Err == nil || !strings.Contains(p.Err.Message, "unknown field") || d.Input.Index("line") < 0 {
		return
	}
	for _, earlier := range p.drafts {
		read, reads := earlier.Operation.(*Read)
		if !reads || read.Format != Lines || earlier.body.Get("format") != nil || earlier.body.Get("pattern") != nil {
			continue
		}
		if slices.Contains([]string{".csv", ".tsv", ".json", ".jsonl", ".ndjson"}, extensionOf(read.URL)) {
			fault, _, _ := strings.Cut(p.Err.Message, "; ")
			_, name, _ := strings.Cut(fault, "unknown field ")
			p.Err.Message = fmt.Sprintf(`%s; step %s has no "fields", so it gives only "line": add those that you use, `+
				`each with its type, as in fields: {%s: string}; tsalps init finds them in a sample`, fault, earlier.Name, name)
			return
		}
	}
}

// pattern returns a regular expression and its groups, with the types that they have unless they are declared.
func (p *parser) pattern(n *yaml.Node) (pattern string, groups []SourceField) {
	types := map[string]record.Type{"time": record.Time, "status": record.Int, "bytes": record.Int}
	switch pattern = p.Text(n); pattern {
	case "common":
		pattern = commonLog + logEnd
	case "combined":
		pattern = combinedLog + logEnd
	default:
		clear(types)
	}
	if p.addRepeats(n, regex.RepeatsIn(pattern)); p.Err != nil {
		return "", nil
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		p.Fail(n, "the pattern is not a regular expression: %s", strings.TrimPrefix(err.Error(), "error parsing regexp: "))
		return "", nil
	}
	for i, name := range compiled.SubexpNames() {
		if name != "" && compiled.SubexpIndex(name) == i {
			groups = append(groups, sourceField(name, max(types[name], record.String)))
		}
	}
	if len(groups) == 0 {
		p.Fail(n, `the pattern has no named group, such as (?P<status>\d+); the ready patterns are common and combined`)
	}
	return pattern, groups
}

func (p *parser) addRepeats(at *yaml.Node, more regex.Repeats) {
	if err := p.repeats.Add(more); err != nil {
		p.Fail(at, "%v", err)
	}
}
