package expression

import (
	"github.com/expr-lang/expr/ast"

	"github.com/tsalps/tsalps/pipeline/calendar"
)

// Slip returns an *Error for a part that has a value, but cannot be what its author meant. It is nil if there is none.
func (e *Expression) Slip() error { return e.compiler.slip }

func slipIn(node ast.Node) error {
	if year, month, day, found := bareDate(node); found {
		return errorAt(year, `a date needs quotes, or it is a subtraction; write "%d-%02d-%02d"`, year.Value, month, day)
	}
	if name, arguments := asCall(node); (name == "formatTime" || name == "parseTime") && len(arguments) > 1 {
		if layout, is := arguments[1].(*ast.StringNode); is && calendar.MixesNotations(layout.Value) {
			return errorAt(layout, notALayout, layout.Value)
		}
	}
	return nil
}

// bareDate finds the likes of 2024-05-17.
func bareDate(node ast.Node) (year *ast.IntegerNode, month, day int, found bool) {
	rest, day := subtrahend(node)
	rest, month = subtrahend(rest)
	year, found = rest.(*ast.IntegerNode)
	return year, month, day, found && 1900 <= year.Value && year.Value < 2200 && 1 <= month && month <= 12 && 1 <= day && day <= 31
}

// subtrahend returns the sides of a subtraction of a literal int, and nothing for any other node.
func subtrahend(node ast.Node) (from ast.Node, amount int) {
	if difference, is := node.(*ast.BinaryNode); is && difference.Operator == "-" {
		if literal, is := difference.Right.(*ast.IntegerNode); is {
			return difference.Left, literal.Value
		}
	}
	return nil, 0
}
