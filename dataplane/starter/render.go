package starter

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tsalps/tsalps/pipeline"
)

func (d *draft) render() string {
	var lines []string
	if d.rejected > 0 {
		lines = append(lines, fmt.Sprintf("# %d of the sample's %d records will be rejected. The first is %s",
			d.rejected, d.records, strings.Join(strings.Fields(d.firstReject), " ")))
	}
	if d.surplus > 0 {
		lines = append(lines, fmt.Sprintf("# A record has at most %d fields, so this leaves out %d.", pipeline.MaxFields, d.surplus))
	}
	lines = append(lines, "steps:", "  - read:")
	settings := append([]string{"url: " + quote(d.url), "format: " + string(d.format)}, d.options...)
	if d.encoding != "" {
		settings = append(settings, "encoding: "+quote(d.encoding))
	}
	if d.optional != nil {
		settings = append(settings, "optional: "+quoteAll(d.optional))
	}
	if len(d.fields) > 0 {
		settings = append(settings, "fields:")
	}
	for _, f := range d.fields {
		settings = append(settings, "  "+f.render(d.format))
	}
	if d.time != "" {
		settings = append(settings, "time: "+quote(d.time))
	}
	steps := []string{`  - write: {url: "-", format: json}`}
	if d.demo {
		settings, steps = append(settings, demoReplay), d.demoSteps()
	}
	for _, setting := range settings {
		lines = append(lines, "      "+setting)
	}
	return strings.Join(append(lines, steps...), "\n") + "\n"
}

func (f *field) render(format pipeline.Format) string {
	var details []string
	switch dotted := strings.Join(f.path, "."); {
	case len(f.path) == 1 && f.name == dotted:
	case strings.Count(dotted, ".") < len(f.path) || format == pipeline.CSV:
		details = append(details, "path: "+quote(dotted))
	default:
		details = append(details, "path: "+quoteAll(f.path))
	}
	if layout := f.guesses[0].layout; layout != "" {
		details = append(details, "layout: "+quote(layout))
	}
	line := quoteKey(f.name) + ": " + f.guesses[0].String()
	if details != nil {
		line = fmt.Sprintf("%s: {type: %s, %s}", quoteKey(f.name), f.guesses[0], strings.Join(details, ", "))
	}
	if f.note != "" {
		line += "  # " + f.note
	}
	return line
}

// quote spells a value. Unlike a key, that is searched for variables.
func quote(text string) string { return quoteKey(strings.ReplaceAll(text, "${", "$${")) }

// quoteKey leaves bare only what YAML cannot take for anything but this text.
func quoteKey(text string) string {
	isOdd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_./-", r)
	}
	bare := text != "" && !strings.ContainsFunc(text, isOdd) && !strings.ContainsAny(text[:1], "0123456789.-")
	if bare && !slices.Contains([]string{"null", "true", "false"}, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(text)
}

func quoteAll(texts []string) string {
	var quoted []string
	for _, text := range texts {
		quoted = append(quoted, quote(text))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
