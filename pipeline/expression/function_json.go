package expression

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tsalps/tsalps/pipeline/record"
)

func jsonFunctions() []function {
	j := param("j", record.JSON)
	return []function{
		{"json", takes(param("s", record.String)), record.JSON, "the JSON in s, without its spacing", "TSALPS_JSON({s})",
			texts(parseJSON)},
		{"get", takes(j, param("key", record.String)), record.JSON, "`j.key` or `j[key]`: a member of an object, or null",
			"TSALPS_JSON_MEMBER({j}, {key})", child(member)},
		{"get", takes(j, param("index", record.Int)), record.JSON,
			"`j[index]`: the element at a position counted from 0, or null; -1 is the last",
			"TSALPS_JSON_ELEMENT({j}, {index})", child(element)},
		{"len", takes(j), record.Int, "the number of elements or members, or null",
			"TSALPS_JSON_LENGTH({j})", small(partial(countChildren))},
		{"keys", takes(j), record.List, "the keys of an object, or null", "TSALPS_JSON_KEYS({j})",
			children('{', func(c jsonCursor) string { return c.key })},
		{"items", takes(j), record.List, "the elements of an array, each as `string` gives it, or null",
			"TSALPS_JSON_ITEMS({j})", children('[', func(c jsonCursor) string { return c.text[c.start:jsonEnd(c.text, c.start)] })},
	}
}

func parseJSON(dst []byte, r row) ([]byte, fault) {
	compact := bytes.NewBuffer(dst)
	if json.Compact(compact, r.bytes(0)) != nil {
		return dst, notJSON
	}
	if string(compact.Bytes()[len(dst):]) == "null" {
		return dst, absent
	}
	return compact.Bytes(), noFault
}

// content returns the text in a string, and any other value as it is.
func content(value string) string {
	if !strings.HasPrefix(value, `"`) {
		return value
	}
	if len(value) >= 2 && strings.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	return gjson.Parse(value).Str
}

func appendContent(dst []byte, value string) []byte { return append(dst, content(value)...) }

// child builds a function that gives the part of a json value whose start find returns, or null for -1.
// Only the last step of a path such as a.b[0].c looks for the end of its part, which the next step finds by itself.
func child(find func(row) int) builder {
	until := func(end func(text string, start int) int) builder {
		return excerpts(func(r row) (from, to int) {
			if from = find(r); from < 0 || r.text(0)[from] == 'n' {
				return -1, -1
			}
			return from, end(r.text(0), from)
		})
	}
	return func(s site) (*term, error) {
		s.terms = []*term{cmp.Or(s.terms[0].unended, s.terms[0]), s.terms[1]}
		exact, err := until(jsonEnd)(s)
		if err == nil {
			exact.unended, err = until(func(text string, _ int) int { return len(text) })(s)
		}
		return exact, err
	}
}

// member finds the last with its key, which is the one that a read takes.
func member(r row) int {
	start := -1
	for c := (jsonCursor{text: r.text(0)}); c.opensWith('{') && c.next(); {
		if content(c.key) == r.text(1) {
			start = c.start
		}
	}
	return start
}

func element(r row) int {
	index := r.int(1)
	if index < 0 {
		count, _ := countChildren(r)
		index += count
	}
	for c := (jsonCursor{text: r.text(0)}); index >= 0 && c.opensWith('[') && c.next(); index-- {
		if index == 0 {
			return c.start
		}
	}
	return -1
}

func countChildren(r row) (count int64, _ fault) {
	c := jsonCursor{text: r.text(0)}
	if !c.opensWith('[') && !c.opensWith('{') {
		return 0, absent
	}
	for c.next() {
		count++
	}
	return count, noFault
}

// children builds a function that lists what pick gives for each child of a value that starts with bracket.
func children(bracket byte, pick func(jsonCursor) string) builder {
	return func(s site) (*term, error) {
		return s.strict(func(in row, out outcome) outcome {
			out.reserveText(in)
			out.reserveItems()
			for in.at = range out.Spans {
				first, c := len(out.Items), jsonCursor{text: in.text(0)}
				if out.IsNull(in.at) || !c.opensWith(bracket) {
					out.fail(in.at, absent)
				}
				for !out.IsNull(in.at) && c.next() {
					out.Items = append(out.Items, out.appendText(in, func(dst []byte, _ row) ([]byte, fault) {
						return appendContent(dst, pick(c)), noFault
					}))
				}
				out.endList(in.at, first)
			}
			out.Text = slices.Grow(out.Text, record.Padding)
			return out
		}).mayFail(), nil
	}
}
