package expression

import (
	"cmp"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/regex"
	"github.com/tsalps/tsalps/pipeline/suggest"
)

// compiler turns the tree of one expression into terms.
type compiler struct {
	schema record.Schema
	used   map[int]bool
	// scope has the users' functions, and custom says that one is called.
	scope  *code.Scope
	custom bool
	// terms counts visits, not nodes: the parser shares the middle of a < b < c.
	terms, depth int
	repeats      regex.Repeats
	// compiled, unless it is nil, is given the term of each node.
	compiled map[ast.Node]*term
	// opening is nil unless the expression is being opened.
	opening *opening
	// slip is the first that was found.
	slip error
}

func (c *compiler) compile(node ast.Node) (*term, error) {
	c.slip = cmp.Or(c.slip, slipIn(node))
	t, err := c.build(node)
	if c.compiled != nil {
		c.compiled[node] = t
	}
	return t, err
}

func (c *compiler) build(node ast.Node) (*term, error) {
	c.terms++
	c.depth++
	defer func() { c.depth-- }()
	switch {
	case c.terms > maxTerms:
		return nil, errorAt(node, "the expression has more than %d terms; split it over several steps", maxTerms)
	case c.depth > maxDepth:
		return nil, errorAt(node, tooDeep, maxDepth)
	case isNull(node):
		return nil, errorAt(node, "nil has no type here; test for it with == nil or != nil, or make it one side of ?:")
	}
	if open := c.open(node).scalar(); open != nil {
		return open, nil
	}
	if name, arguments := asCall(node); name != "" {
		return c.call(node, name, arguments)
	}
	switch node := node.(type) {
	case *ast.IdentifierNode:
		return c.field(node, node.Value)
	case *ast.MemberNode:
		if name, ok := node.Property.(*ast.StringNode); ok && isIdentifier(node.Node, "$env") {
			return c.field(name, name.Value)
		}
		return c.member(node)
	case *ast.ChainNode:
		return c.compile(node.Node)
	case *ast.UnaryNode:
		return c.unary(node)
	case *ast.BinaryNode:
		return c.binary(node)
	case *ast.ConditionalNode:
		return c.conditional(node)
	default:
		return literal(node)
	}
}

func literal(node ast.Node) (*term, error) {
	switch node := node.(type) {
	case *ast.IntegerNode:
		return intConstant(int64(node.Value)), nil
	case *ast.FloatNode:
		return constant(record.Column{Type: record.Float, Floats: []float64{node.Value}}), nil
	case *ast.BoolNode:
		return constant(record.Column{Type: record.Bool, Bools: []bool{node.Value}}), nil
	case *ast.StringNode:
		if !utf8.ValidString(node.Value) {
			return nil, errorAt(node, "the string %q is not valid UTF-8", node.Value)
		}
		return stringConstant(node.Value), nil
	case *ast.ArrayNode:
		return nil, errorAt(node, `a list in brackets can only follow "in"`)
	case *ast.CallNode:
		return nil, errorAt(node, "values have no methods; call a function as in lower(name)")
	default:
		return nil, errorAt(node, "this version does not have this part of expr-lang; use fields, literals, operators and functions")
	}
}

func (c *compiler) field(node ast.Node, name string) (*term, error) {
	position := c.schema.Index(name)
	if position < 0 {
		return nil, errorAt(node, "%s", suggest.Unknown("field", name, c.schema.Names()))
	}
	c.used[position] = true
	return newTerm(c.schema[position].Type, func(f frame) value { return value{Column: f.columns[position]} }), nil
}

// member compiles x.name and x[index].
func (c *compiler) member(node *ast.MemberNode) (*term, error) {
	nodes := []ast.Node{node.Node, node.Property}
	terms, err := c.compileAll(nodes)
	if err != nil {
		if name, ok := node.Property.(*ast.StringNode); ok && c.schema.Index(node.Node.String()+"."+name.Value) >= 0 {
			return nil, errorAt(node.Node, `write a field whose name has a dot as $env["%s.%s"]`, node.Node, name.Value)
		}
		return nil, err
	}
	if kind := terms[0].result; kind != record.JSON && kind != record.List {
		return nil, errorAt(node, "%s has no members or indexes; only a json value and a list do", a(kind))
	}
	return named("get").apply(site{call: node, nodes: nodes, terms: terms})
}

func (c *compiler) unary(node *ast.UnaryNode) (*term, error) {
	operand, err := c.compile(node.Node)
	if err != nil {
		return nil, err
	}
	logical := node.Operator == "!" || node.Operator == "not"
	switch {
	case logical && operand.result == record.Bool:
		return not(operand), nil
	case logical:
		return nil, errorAt(node, "%q needs a bool, not %s; put a whole comparison in parentheses", node.Operator, a(operand.result))
	case !operand.isNumber():
		return nil, errorAt(node, "%q needs a number, not %s", node.Operator, a(operand.result))
	default:
		return arithmetic(node.Operator, intConstant(0), operand), nil
	}
}

func (c *compiler) binary(node *ast.BinaryNode) (*term, error) {
	switch operator := node.Operator; {
	case operator == "in":
		return c.membership(node)
	case operator == "??":
		return c.coalesce(node)
	case operator == "matches":
		return c.call(node, "regexMatch", []ast.Node{node.Left, node.Right})
	case operator == "..":
		return nil, errorAt(node, `a range can only follow "in"`)
	case (operator == "==" || operator == "!=") && (isNull(node.Left) || isNull(node.Right)):
		return c.nullTest(node)
	}
	left, right, err := c.pair(node.Left, node.Right)
	if err != nil {
		return nil, err
	}
	if t := operate(node.Operator, left, right); t != nil {
		return t, nil
	}
	return nil, mismatch(node, left, right)
}

// pair compiles two operands that should be of one type.
func (c *compiler) pair(leftNode, rightNode ast.Node) (left, right *term, err error) {
	if left, err = c.compile(leftNode); err != nil {
		return nil, nil, err
	}
	if right, err = c.compile(rightNode); err != nil {
		return nil, nil, err
	}
	if left, err = asTime(leftNode, left, right.result); err != nil {
		return nil, nil, err
	}
	right, err = asTime(rightNode, right, left.result)
	return left, right, err
}

// operate returns nil if the operator does not take such operands.
func operate(operator string, left, right *term) *term {
	both := func(t record.Type) bool { return left.result == t && right.result == t }
	switch operator {
	case "==", "!=", "<", "<=", ">", ">=":
		return comparison(orderingsOf(operator), left.compared(), right.compared())
	case "&&", "and", "||", "or":
		if both(record.Bool) {
			return logic(operator == "||" || operator == "or", left, right)
		}
	case "contains", "startsWith", "endsWith":
		if both(record.String) {
			return search(operator, left, right)
		}
	case "%":
		if both(record.Int) {
			return arithmetic(operator, left, right)
		}
	case "+", "-", "*", "/", "**", "^":
		if operator == "+" && both(record.String) {
			return concatenation(left, right)
		}
		if left.isNumber() && right.isNumber() {
			return arithmetic(operator, left, right)
		}
		return timeArithmetic(operator, left, right)
	}
	return nil
}

func mismatch(node *ast.BinaryNode, left, right *term) error {
	advice := ""
	if left.result == record.JSON || right.result == record.JSON {
		advice = "; give it a type with string(), int(), float(), bool() or time()"
	}
	return errorAt(node, "%q does not work on %s and %s%s", node.Operator, a(left.result), a(right.result), advice)
}

// a names a type with its article.
func a(t record.Type) string {
	switch t {
	case record.Int:
		return "an int"
	case record.JSON:
		return "a json value"
	default:
		return "a " + t.String()
	}
}
