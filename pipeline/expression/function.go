package expression

import (
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/suggest"
)

// function is one signature of a function.
type function struct {
	name       string
	parameters []parameter
	// result is anyType where it is the type of the arguments.
	result record.Type
	help   string
	// sql is the spelling in Flink SQL, with each parameter's name in braces.
	// Where Flink's own function differs from the kernel for some value, it calls one of our library.
	sql   string
	build builder
}

// anyType stands in a signature for a type that the function's builder checks.
const anyType record.Type = 0

type parameter struct {
	name string
	kind record.Type
	// literal says that the argument must read no field, and repeats that more like it may follow.
	literal, repeats bool
	// fallback stands in for an argument that is left out.
	fallback *term
}

func takes(parameters ...parameter) []parameter { return parameters }

func param(name string, kind record.Type) parameter { return parameter{name: name, kind: kind} }

func fixed(name string, kind record.Type) parameter {
	return parameter{name: name, kind: kind, literal: true}
}

func several(name string, kind record.Type) parameter {
	return parameter{name: name, kind: kind, repeats: true}
}

func (p parameter) or(fallback *term) parameter {
	p.fallback = fallback
	return p
}

// family is a section of the manual.
type family struct {
	title     string
	functions []function
}

// families is the one table of functions. The first signature that fits a call is used.
func families() []family {
	return []family{
		{"Strings", slices.Concat(stringFunctions(), rewritingFunctions())},
		{"Lists", listFunctions()},
		{"Regular expressions", regexpFunctions()},
		{"URLs", urlFunctions()},
		{"Numbers", slices.Concat(numberFunctions(), mathFunctions())},
		{"Times", slices.Concat(timeParts(), timeFunctions())},
		{"Places", geoFunctions()},
		{"Conversions", conversionFunctions()},
		{"JSON", jsonFunctions()},
		{"Choices", choiceFunctions()},
	}
}

func functions() []function {
	var all []function
	for _, family := range families() {
		all = append(all, family.functions...)
	}
	return all
}

func (fn function) signature() string {
	var spelled []string
	for _, p := range fn.parameters {
		one := p.name
		if p.kind != anyType {
			one += " " + p.kind.String()
		}
		if p.repeats {
			one += ", ..."
		}
		if p.fallback != nil {
			one = "[" + one + "]"
		}
		spelled = append(spelled, one)
	}
	return fn.name + "(" + strings.Join(spelled, ", ") + ")"
}

// parameter returns what the argument at a position is for.
func (fn function) parameter(position int) parameter {
	return fn.parameters[min(position, len(fn.parameters)-1)]
}

func (fn function) counts(arguments int) bool {
	if arguments < len(fn.parameters) {
		return fn.parameters[arguments].fallback != nil
	}
	return arguments == len(fn.parameters) || len(fn.parameters) > 0 && fn.parameter(arguments).repeats
}

func (fn function) accepts(arguments []*term) bool {
	for i, argument := range arguments {
		switch kind := fn.parameter(i).kind; {
		case kind == anyType || kind == argument.result:
		case kind == record.Float && argument.result == record.Int:
		case kind == record.Time && argument.result == record.String && (argument.constant != nil || argument.open != nil):
		default:
			return false
		}
	}
	return true
}

func (c *compiler) call(node ast.Node, name string, nodes []ast.Node) (*term, error) {
	candidates := named(name)
	// A user's function comes first, so that a new one of ours cannot take its place.
	if use := c.scope.Use(code.FunctionKind, name); use != nil {
		candidates, c.custom = customFunction(use), true
	}
	if candidates == nil {
		return nil, unknownFunction(node, name, c.scope)
	}
	arguments, err := c.compileAll(nodes)
	if err != nil {
		return nil, err
	}
	return candidates.apply(site{call: node, nodes: nodes, terms: arguments, repeats: &c.repeats})
}

func (c *compiler) compileAll(nodes []ast.Node) (terms []*term, err error) {
	terms = make([]*term, len(nodes))
	for i := 0; i < len(nodes) && err == nil; i++ {
		terms[i], err = c.compile(nodes[i])
	}
	return terms, err
}

// overloads are the signatures of one name.
type overloads []function

func named(name string) (found overloads) {
	for _, family := range families() {
		for _, fn := range family.functions {
			if fn.name == name {
				found = append(found, fn)
			}
		}
	}
	return found
}

// apply builds a call of the first that takes the arguments.
func (o overloads) apply(s site) (*term, error) {
	var usage strings.Builder
	name := o[0].name
	for _, fn := range o {
		if fn.counts(len(s.terms)) && fn.accepts(s.terms) {
			return fn.apply(s)
		}
		fmt.Fprintf(&usage, "; %s gives %s", fn.signature(), fn.help)
	}
	if len(s.terms) == 0 {
		return nil, errorAt(s.call, "%s needs an argument%s", name, usage.String())
	}
	var given []string
	for _, argument := range s.terms {
		given = append(given, a(argument.result))
	}
	return nil, errorAt(s.call, "%s does not take %s%s", name, strings.Join(given, " and "), usage.String())
}

func (fn function) apply(s site) (_ *term, err error) {
	for i, argument := range s.terms {
		p := fn.parameter(i)
		if p.literal && argument.constant == nil {
			return nil, errorAt(s.nodes[i], "the %s of %s must be a literal", p.name, fn.name)
		}
		if p.kind == record.Float {
			argument = toFloat(argument)
		}
		if s.terms[i], err = asTime(s.nodes[i], argument, p.kind); err != nil {
			return nil, err
		}
	}
	for _, p := range fn.parameters[min(len(s.terms), len(fn.parameters)):] {
		s.terms = append(s.terms, p.fallback)
	}
	s.result = fn.result
	return fn.build(s)
}

// counterpart says what to write in place of a function that expr-lang or SQL has and we do not, if there is such a thing.
func counterpart(name string) string {
	return map[string]string{
		"max": "greatest(a, b)", "min": "least(a, b)", "first": "xs[0]", "last": "xs[-1]", "length": "len(s)", "date": "time(s)",
		"indexOf": "instr(s, part) - 1", "hasPrefix": "s startsWith part", "hasSuffix": "s endsWith part", "fromJSON": "json(s)",
		"now": `the record's own time, since a result must not depend on when it is computed`,
	}[name]
}

func unknownFunction(node ast.Node, name string, scope *code.Scope) error {
	switch aggregates, instead := slices.Contains(aggregateNames(scope), name), counterpart(name); {
	case aggregates && instead != "":
		return errorAt(node, `%s is an aggregate, so it must be the whole of a value under "compute"; within one record, write %s`,
			name, instead)
	case instead != "":
		return errorAt(node, "unknown function %q; write %s", name, instead)
	case aggregates:
		return errorAt(node, `%s is an aggregate, so it must be the whole of a value under "compute"`, name)
	}
	names := scope.Names(code.FunctionKind)
	for _, fn := range functions() {
		sql, _, _ := strings.Cut(strings.TrimPrefix(fn.sql, libraryPrefix), "(")
		if strings.EqualFold(sql, name) && strings.Count(fn.sql, "(") == 1 && sql != "CAST" {
			return errorAt(node, "unknown function %q; what SQL calls so is %s", name, fn.signature())
		}
		names = append(names, fn.name)
	}
	slices.Sort(names)
	return errorAt(node, "%s", suggest.Unknown("function", name, slices.Compact(names)))
}
