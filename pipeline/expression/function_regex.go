package expression

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/regex"
)

func regexpFunctions() []function {
	s, pattern := param("s", record.String), fixed("pattern", record.String)
	group := fixed("group", record.Int).or(intConstant(0))
	return []function{
		{"regexMatch", takes(s, pattern), record.Bool, "`s matches pattern`: whether some part of s matches",
			"TSALPS_REGEXP({s}, {pattern})", withPattern(regexMatch)},
		{"regexExtract", takes(s, pattern, group), record.String, "the first match, or that group of it, or null",
			"TSALPS_REGEXP_EXTRACT({s}, {pattern}, {group})", withGroup(regexExtract)},
		{"regexExtractAll", takes(s, pattern, group), record.List, "every match, or that group of each that has it",
			"TSALPS_REGEXP_EXTRACT_ALL({s}, {pattern}, {group})", withGroup(regexExtractAll)},
		{"regexReplace", takes(s, pattern, fixed("new", record.String)), record.String,
			"s with new in place of each match; in new, `$1` is a group and `$$` a dollar sign",
			"TSALPS_REGEXP_REPLACE({s}, {pattern}, {new})", withPattern(regexReplace)},
		{"regexSplit", takes(s, pattern), record.List, "the parts between matches",
			"TSALPS_REGEXP_SPLIT({s}, {pattern})", withPattern(regexSplit)},
	}
}

func withPattern(build func(site, *regex.Program) (*term, error)) builder {
	return func(s site) (*term, error) {
		if err := s.repeats.Add(regex.RepeatsIn(s.literal(1))); err != nil {
			return nil, errorAt(s.nodes[1], "%v", err)
		}
		checked, err := regexp.Compile(s.literal(1))
		if err != nil {
			return nil, errorAt(s.nodes[1], "the pattern is not in RE2 syntax, which has no lookaround and no backreferences: %s",
				strings.TrimPrefix(err.Error(), "error parsing regexp: "))
		}
		return build(s, regex.Compile(checked))
	}
}

func withGroup(extract func(program *regex.Program, group int) builder) builder {
	return withPattern(func(s site, program *regex.Program) (*term, error) {
		group := s.terms[2].constant.Ints[0]
		if group < 0 || group > int64(program.Regexp.NumSubexp()) {
			return nil, errorAt(s.nodes[2], "the pattern has no group %d; it has %d", group, program.Regexp.NumSubexp())
		}
		return extract(program, int(group))(s)
	})
}

// firstMatch returns where a group of the first match lies, or -1.
func firstMatch(program *regex.Program, s []byte, group int) (from, to int) {
	from, to = -1, -1
	program.Each(s, func(match []int) bool {
		from, to = match[2*group], match[2*group+1]
		return false
	})
	return from, to
}

func regexMatch(s site, program *regex.Program) (*term, error) {
	return total(func(r row) bool {
		from, _ := firstMatch(program, r.bytes(0), 0)
		return from >= 0
	})(s)
}

func regexExtract(program *regex.Program, group int) builder {
	return excerpts(func(r row) (from, to int) { return firstMatch(program, r.bytes(0), group) })
}

func regexExtractAll(program *regex.Program, group int) builder {
	return pieces(func(items []record.Span, r row) []record.Span {
		program.Each(r.bytes(0), func(match []int) bool {
			if match[2*group] >= 0 {
				items = append(items, span(match[2*group], match[2*group+1]))
			}
			return true
		})
		return items
	})
}

func regexSplit(s site, program *regex.Program) (*term, error) {
	return pieces(func(items []record.Span, r row) []record.Span {
		whole, from := r.bytes(0), 0
		program.Each(whole, func(match []int) bool {
			// An empty match at either end parts nothing.
			if match[1] > 0 && match[0] < len(whole) {
				items, from = append(items, span(from, match[0])), match[1]
			}
			return true
		})
		return append(items, span(from, len(whole)))
	})(s)
}

// substitute is a piece of a replacement: some text, and then a group unless that is negative.
type substitute struct {
	text  string
	group int
}

// substitutes reads a replacement as SQL does. Package regexp would take the "1x" of $1x for a group's name.
func substitutes(s site, program *regex.Program) ([]substitute, error) {
	var parts []substitute
	replacement, from := s.literal(2), 0
	for _, at := range regexp.MustCompile(`\$(\$|\d+|\{\w+\})?`).FindAllStringIndex(replacement, -1) {
		part, reference := substitute{replacement[from:at[0]], -1}, replacement[at[0]:at[1]]
		name := strings.Trim(reference, "${}")
		if number, err := strconv.Atoi(name); err == nil && number <= program.Regexp.NumSubexp() {
			part.group = number
		} else if reference == "$$" {
			part.text += "$"
		} else if part.group = program.Regexp.SubexpIndex(name); part.group < 0 {
			return nil, errorAt(s.nodes[2], "%q is no group of the pattern; for a dollar sign, write $$", reference)
		}
		parts, from = append(parts, part), at[1]
	}
	return append(parts, substitute{replacement[from:], -1}), nil
}

func regexReplace(s site, program *regex.Program) (*term, error) {
	parts, err := substitutes(s, program)
	if err != nil {
		return nil, err
	}
	return texts(func(dst []byte, r row) ([]byte, fault) {
		whole, from, limit := r.bytes(0), 0, len(dst)+maxStringBytes
		program.Each(whole, func(match []int) bool {
			dst, from = append(dst, whole[from:match[0]]...), match[1]
			for i := 0; i < len(parts) && len(dst) <= limit; i++ {
				dst = append(dst, parts[i].text...)
				if group := parts[i].group; group >= 0 && match[2*group] >= 0 {
					dst = append(dst, whole[match[2*group]:match[2*group+1]]...)
				}
			}
			return len(dst) <= limit
		})
		return append(dst, whole[from:]...), noFault
	})(s)
}
