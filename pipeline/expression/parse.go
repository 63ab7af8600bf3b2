package expression

import (
	"errors"
	"fmt"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
)

// The limits of one expression. The items of a literal list are not terms.
const (
	maxSourceBytes = 256 << 10
	maxTerms       = 1000
	maxDepth       = 200
)

const tooDeep = "the expression is nested more than %d deep; split it over several steps"

func parse(source string) (ast.Node, error) {
	if len(source) > maxSourceBytes {
		return nil, &Error{Message: fmt.Sprintf("the expression is longer than %d KiB", maxSourceBytes>>10)}
	}
	if strings.TrimSpace(source) == "" {
		return nil, &Error{Message: "the expression is empty"}
	}
	config := &conf.Config{Functions: conf.FunctionsTable{}} // It has no limit of nodes, which the length bounds.
	for _, name := range aggregateNames(nil) {
		config.Functions[name] = nil // Or else count and sum would get the grammar of expr-lang's own.
	}
	tree, err := parser.ParseWithConfig(source, config)
	if err == nil {
		return tree.Node, nil
	}
	if fault, ok := errors.AsType[*file.Error](err); ok {
		return nil, &Error{Offset: fault.From, Message: explain(fault.Message)}
	}
	return nil, &Error{Message: err.Error()}
}

// explain rewords the parser's messages for the mistakes that people make most.
func explain(message string) string {
	if strings.HasSuffix(message, "maximum allowed nesting depth") {
		return fmt.Sprintf(tooDeep, maxDepth)
	}
	if strings.HasPrefix(message, "unrecognized character") && strings.ContainsAny(message, "“”„‘’") {
		return message + `; put a string between straight quotes, as in "text"`
	}
	token, unexpected := strings.CutPrefix(message, "unexpected token ")
	if !unexpected {
		return message
	}
	switch token {
	case "EOF":
		return "the expression ends too soon"
	case `Operator("=")`:
		return `unexpected "="; compare with ==`
	case `Operator(">")`:
		return `unexpected ">"; the comparisons are ==, !=, <, <=, > and >=`
	case `Identifier("AND")`, `Identifier("OR")`, `Identifier("IN")`, `Identifier("NOT")`:
		return "write and, or, not and in in lower case"
	case `Identifier("is")`, `Identifier("IS")`:
		return "test for null with == nil or != nil"
	case `Identifier("like")`, `Identifier("LIKE")`, `Operator("contains")`, `Operator("startsWith")`, `Operator("endsWith")`:
		return `put contains, startsWith or endsWith between two strings, as in line contains "x"`
	}
	if _, quoted, found := strings.Cut(token, "("); found {
		token = strings.TrimSuffix(quoted, ")")
	}
	return "unexpected " + token
}

// asCall returns the name and the arguments of a call, or an empty name for any other node.
func asCall(node ast.Node) (string, []ast.Node) {
	switch node := node.(type) {
	case *ast.BuiltinNode:
		return node.Name, node.Arguments
	case *ast.CallNode:
		if callee, ok := node.Callee.(*ast.IdentifierNode); ok {
			return callee.Value, node.Arguments
		}
	}
	return "", nil
}

func isNull(node ast.Node) bool {
	_, isNil := node.(*ast.NilNode)
	return isNil || isIdentifier(node, "null")
}

func isIdentifier(node ast.Node, name string) bool {
	identifier, ok := node.(*ast.IdentifierNode)
	return ok && identifier.Value == name
}
