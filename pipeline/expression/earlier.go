package expression

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// FieldOf returns the name, in a schema for CompileWithEarlier, of a field of an earlier record.
func FieldOf(earlier, field string) string { return earlier + "." + field }

// CountOf returns the name, in such a schema, of the number of earlier records that go by one name.
func CountOf(earlier string) string { return "count(" + earlier + ")" }

// CompileWithEarlier is Compile for an expression that may also use some named records, as in low.pressure and count(low).
func CompileWithEarlier(source string, schema record.Schema, earlier []string, scope *code.Scope) (*Expression, error) {
	tree, err := parse(source)
	if err != nil {
		return nil, err
	}
	ast.Walk(&tree, earlierNames(earlier))
	return compileTree(tree, source, schema, scope)
}

type earlierNames []string

// Visit implements ast.Visitor.
func (names earlierNames) Visit(node *ast.Node) {
	if member, ok := (*node).(*ast.MemberNode); ok && names.has(member.Node) {
		if field, ok := member.Property.(*ast.StringNode); ok {
			ast.Patch(node, &ast.IdentifierNode{Value: FieldOf(member.Node.String(), field.Value)})
		}
	} else if name, arguments := asCall(*node); name == string(Count) && len(arguments) == 1 && names.has(arguments[0]) {
		ast.Patch(node, &ast.IdentifierNode{Value: CountOf(arguments[0].String())})
	}
}

func (names earlierNames) has(node ast.Node) bool {
	identifier, ok := node.(*ast.IdentifierNode)
	return ok && slices.Contains(names, identifier.Value)
}
