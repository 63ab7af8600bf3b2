package expression

import (
	"bytes"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/tsalps/tsalps/pipeline/record"
)

func (c *compiler) membership(node *ast.BinaryNode) (*term, error) {
	sought, err := c.compile(node.Left)
	if err != nil {
		return nil, err
	}
	if list, ok := node.Right.(*ast.ArrayNode); ok {
		if open := c.open(list); open != nil {
			return open.holds(sought), nil
		}
		return c.inLiterals(sought, list)
	}
	if bounds, ok := node.Right.(*ast.BinaryNode); ok && bounds.Operator == ".." {
		return c.inRange(sought, bounds)
	}
	list, err := c.compile(node.Right)
	switch {
	case err != nil:
		return nil, err
	case sought.result == record.String && list.result == record.String:
		return nil, errorAt(node, `"in" needs a list on its right; to search a string, use "contains"`)
	case sought.result != record.String || list.result != record.List:
		return nil, mismatch(node, sought, list)
	default:
		return inList(sought, list), nil
	}
}

func (c *compiler) inRange(sought *term, bounds *ast.BinaryNode) (*term, error) {
	low, high, err := c.pair(bounds.Left, bounds.Right)
	switch {
	case err != nil:
		return nil, err
	case low.open != nil && high.open != nil:
		return logic(false, comparison(greater|equal, sought, low), comparison(less|equal, sought, high)), nil
	case low.constant == nil || high.constant == nil || low.result != record.Int || high.result != record.Int:
		return nil, errorAt(bounds, "the ends of a range must be int literals; otherwise write low <= x <= high")
	case sought.result != record.Int:
		return nil, errorAt(bounds, "a range holds ints, not %s; write low <= x <= high", a(sought.result))
	default:
		return within(sought, interval{low: low.constant.Ints[0], high: high.constant.Ints[0]}), nil
	}
}

func (c *compiler) inLiterals(sought *term, list *ast.ArrayNode) (*term, error) {
	if !sought.isNumber() && sought.result != record.String && sought.result != record.Time {
		return nil, errorAt(list, `"in" looks for a string, a number or a time, not %s`, a(sought.result))
	}
	var items []*record.Column
	for _, node := range list.Nodes {
		if isNull(node) {
			return nil, errorAt(node, "nil equals nothing, so a list cannot hold it; test for it with == nil")
		}
		item, err := c.listItem(node, sought)
		if err != nil {
			return nil, err
		}
		items = append(items, item.constant)
	}
	if sought.result == record.String {
		return predicate(sought, newStringSet(items).test), nil
	}
	ints, floats := numberSets(items)
	return predicate(sought, func(out []bool, in record.Column, _ *record.Arena) {
		if in.Type == record.Float {
			inSorted(out, in.Floats, floats)
		} else {
			inSorted(out, in.Ints, ints)
		}
	}), nil
}

func (c *compiler) listItem(node ast.Node, sought *term) (*term, error) {
	before := c.terms
	item, err := c.compile(node)
	if err == nil {
		item, err = asTime(node, item, sought.result)
	}
	switch {
	case err != nil:
		return nil, err
	case item.constant == nil:
		return nil, errorAt(node, "a list in brackets holds only literals; compare with a field by == and ||")
	case item.result != sought.result && (!item.isNumber() || !sought.isNumber()):
		return nil, errorAt(node, "cannot look for %s in a list that holds %s", a(sought.result), a(item.result))
	}
	const signedLiteral = 2
	c.terms = max(before, c.terms-signedLiteral) // A plain item costs no kernel, so a list may be long.
	return item, nil
}

// numberSets sorts the items that an int can equal, and those that a float can.
func numberSets(items []*record.Column) (ints []int64, floats []float64) {
	for _, item := range items {
		if item.Type == record.Float {
			x := item.Floats[0]
			floats = append(floats, x)
			if compareExactly(int64(x), x) == 0 {
				ints = append(ints, int64(x))
			}
		} else {
			n := item.Ints[0]
			ints = append(ints, n)
			if compareExactly(n, float64(n)) == 0 {
				floats = append(floats, float64(n))
			}
		}
	}
	slices.Sort(ints)
	slices.Sort(floats)
	return ints, floats
}

// inSorted is a binary search whose branches depend only on the size of the set.
func inSorted[T int64 | float64](out []bool, numbers, set []T) {
	if len(set) == 0 {
		clear(out)
		return
	}
	for row, x := range numbers {
		at := 0
		for size := len(set); size > 1; size -= size >> 1 {
			at += size >> 1 & -int(bit(set[at+size>>1] <= x))
		}
		out[row] = set[at] == x
	}
}

func inList(sought, list *term) *term {
	return newTerm(record.Bool, func(f frame) value {
		strings, mask := sought.operand(f)
		lists := list.eval(f)
		out := f.derive(record.Bool, strings, lists)
		for row, items := range lists.Spans {
			s, found := strings.Bytes(row&mask), false
			for _, item := range lists.Items[items.Start:items.End] {
				if found = bytes.Equal(lists.Text[item.Start:item.End], s); found {
					break
				}
			}
			out.Bools[row] = found
		}
		return out
	}, sought, list)
}
