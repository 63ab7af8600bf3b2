package expression

import (
	"strings"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/text"
)

func listFunctions() []function {
	s, list, separator := param("s", record.String), param("xs", record.List), param("separator", record.String)
	return []function{
		{"words", takes(s), record.List, "the maximal runs of Unicode letters and combining marks",
			"TSALPS_WORDS({s})",
			func(s site) (*term, error) { return columnwise(text.NewSplitter().Words)(s) }},
		{"split", takes(s, separator), record.List, "the parts between separators, or each character if that is empty",
			"TSALPS_SPLIT({s}, {separator})", pieces(split)},
		{"len", takes(list), record.Int, "the number of items", "CARDINALITY({xs})", small(columnwise(countItems))},
		{"get", takes(list, param("index", record.Int)), record.String,
			"`xs[index]`: the item at a position counted from 0, or null; -1 is the last",
			"TSALPS_ITEM({xs}, {index})", item},
		{"join", takes(list, separator.or(stringConstant(""))), record.String, "the items with separator between them",
			"ARRAY_JOIN({xs}, {separator})", texts(join)},
	}
}

// pieces builds a function that lists parts of its first argument. cut appends them as offsets into that.
func pieces(cut func(items []record.Span, r row) []record.Span) builder {
	return func(s site) (*term, error) {
		return s.strict(func(in row, out outcome) outcome {
			out.Text = in.columns[0].Text
			out.reserveItems()
			for at, whole := range in.columns[0].Spans {
				first := len(out.Items)
				if in.at = at; !out.IsNull(at) {
					out.Items = cut(out.Items, in)
				}
				shift(out.Items[first:], out.Items[first:], whole.Start)
				out.endList(at, first)
			}
			return out
		}).mayFail(), nil
	}
}

// reserveItems makes room for most lists. More than that comes from the heap.
func (o *outcome) reserveItems() {
	const itemsPerRow = 16
	o.Items = o.log.frame.arena.Spans(itemsPerRow * len(o.Spans))[:0]
}

// endList makes a row of the items from first on.
func (o *outcome) endList(row, first int) {
	const itemBytes = 8
	if !o.log.frame.arena.MayMake(itemBytes * (len(o.Items) - first)) {
		o.Items = o.Items[:first]
		o.fail(row, tooMuchText)
	}
	o.Spans[row] = span(first, len(o.Items))
}

func span(from, to int) record.Span { return record.Span{Start: uint32(from), End: uint32(to)} }

func split(items []record.Span, r row) []record.Span {
	s, separator, from := r.text(0), r.text(1), 0
	for part := range strings.SplitSeq(s, separator) {
		items = append(items, span(from, from+len(part)))
		from += len(part) + len(separator)
	}
	return items
}

func countItems(lists record.Column, arena *record.Arena) record.Column {
	counts := record.NewColumn(record.Int, len(lists.Spans), arena)
	for row, list := range lists.Spans {
		counts.Ints[row] = int64(list.Len())
	}
	return counts
}

func item(s site) (*term, error) {
	return s.strict(func(in row, out outcome) outcome {
		lists := &in.columns[0]
		out.Text = lists.Text
		for at, index := range in.columns[1].Ints {
			list := lists.Spans[at]
			if index < 0 {
				index += int64(list.Len())
			}
			if index < 0 || index >= int64(list.Len()) {
				out.Spans[at] = record.Span{}
				out.fail(at, absent)
			} else {
				out.Spans[at] = lists.Items[int64(list.Start)+index]
			}
		}
		return out
	}), nil
}

func join(dst []byte, r row) ([]byte, fault) {
	lists, start := &r.columns[0], len(dst)
	for i, item := range lists.Items[lists.Spans[r.at].Start:lists.Spans[r.at].End] {
		if i > 0 {
			dst = append(dst, r.text(1)...)
		}
		if dst = append(dst, lists.Text[item.Start:item.End]...); len(dst)-start > maxStringBytes {
			break
		}
	}
	return dst, noFault
}
