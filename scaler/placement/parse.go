package placement

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/suggest"
)

// The limits of a cost file. It needs four levels of nesting.
const (
	maxCostBytes = 128 << 10
	maxCostWord  = 256
	maxCostDepth = 16
)

// ParseCosts reads a cost file. A fault in it is a *pipeline.Error.
func ParseCosts(file string, data []byte) (Costs, error) {
	p := costParser{file: file, costs: Costs{workers: map[string]workerCosts{}, links: map[[2]string]float64{}}}
	for key, value := range p.entries(p.document(data)) {
		switch key.Value {
		case "steps":
			p.costs.steps = p.steps(value)
		case "workers":
			for name, settings := range p.entries(value) {
				p.worker(p.mention("worker", name), settings)
			}
		case "packing":
			p.costs.packing = new(p.number(value, 0))
		default:
			p.fail(key, "%s", suggest.Unknown("key", key.Value, []string{"steps", "workers", "packing"}))
		}
	}
	if p.err != nil {
		return Costs{}, p.err
	}
	return p.costs, nil
}

// costParser keeps the first fault, and goes on harmlessly after it.
type costParser struct {
	file  string
	costs Costs
	err   error
}

func (p *costParser) fail(at *token.Token, format string, arguments ...any) {
	if p.err == nil {
		fault := p.locate(at)
		fault.Message = fmt.Sprintf(format, arguments...)
		p.err = &fault
	}
}

func (p *costParser) locate(at *token.Token) pipeline.Error {
	if at == nil {
		return pipeline.Error{File: p.file, Line: 1, Column: 1}
	}
	return pipeline.Error{File: p.file, Line: at.Position.Line, Column: at.Position.Column}
}

// mention notes where a worker or a step is named, and returns the name.
func (p *costParser) mention(kind string, name *token.Token) string {
	p.costs.mentions = append(p.costs.mentions, mention{kind: kind, name: name.Value, at: p.locate(name)})
	return name.Value
}

func (p *costParser) document(data []byte) ast.Node {
	if len(data) > maxCostBytes {
		p.fail(nil, "the file has %d bytes and the limit is %d; give delays by worker, not by pair", len(data), maxCostBytes)
		return nil
	}
	tokens := lexer.Tokenize(string(data))
	depth := 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.SequenceEntryType, token.AnchorType, token.AliasType, token.TagType, token.MappingKeyType:
			p.fail(t, "a cost file holds only names and values; remove %q", t.Value)
		case token.MappingStartType:
			if depth++; depth > maxCostDepth {
				p.fail(t, "this is nested more than %d deep", maxCostDepth)
			}
		case token.MappingEndType:
			depth--
		case token.CommentType:
		default:
			if len(t.Value) > maxCostWord {
				p.fail(t, "a name or value may have at most %d bytes", maxCostWord)
			}
		}
	}
	if p.err != nil {
		return nil
	}
	parsed, err := parser.Parse(tokens, 0)
	if fault, ok := errors.AsType[yaml.Error](err); ok {
		p.fail(fault.GetToken(), "this is not valid YAML: %q", fault.GetMessage())
	} else if err != nil {
		p.fail(nil, "this is not valid YAML: %q", err)
	}
	if err != nil || len(parsed.Docs) == 0 {
		return nil
	}
	if len(parsed.Docs) > 1 {
		p.fail(parsed.Docs[1].Start, "a cost file is one document; remove the ---")
	}
	return parsed.Docs[0].Body
}

// entries yields the keys and values of a mapping, which may be left empty.
func (p *costParser) entries(node ast.Node) func(func(*token.Token, ast.Node) bool) {
	return func(yield func(*token.Token, ast.Node) bool) {
		switch mapping := node.(type) {
		case nil, *ast.NullNode:
		case *ast.MappingNode:
			for _, entry := range mapping.Values {
				if !yield(entry.Key.GetToken(), entry.Value) {
					return
				}
			}
		default:
			p.fail(node.GetToken(), "expected lines of the form name: value")
		}
	}
}

func (p *costParser) worker(name string, settings ast.Node) {
	const slowest = 1e-3
	var given workerCosts
	for key, value := range p.entries(settings) {
		switch key.Value {
		case "speed":
			given.speed = p.number(value, slowest)
		case "delay":
			given.delay = new(p.seconds(value, 0))
		case "steps":
			given.steps = p.steps(value)
		case "links":
			for other, delay := range p.entries(value) {
				p.link(name, other, delay)
			}
		default:
			p.fail(key, "%s", suggest.Unknown("key", key.Value, []string{"speed", "delay", "steps", "links"}))
		}
	}
	p.costs.workers[name] = given
}

func (p *costParser) link(name string, other *token.Token, delay ast.Node) {
	p.mention("worker", other)
	ends := [2]string{min(name, other.Value), max(name, other.Value)}
	if _, twice := p.costs.links[ends]; twice {
		p.fail(other, "the link between %q and %q is given twice; one entry covers both ways", ends[0], ends[1])
	}
	if name == other.Value {
		p.fail(other, "%q has no link to itself; remove it", name)
	}
	p.costs.links[ends] = p.seconds(delay, 0)
}

func (p *costParser) steps(node ast.Node) map[string]float64 {
	steps := make(map[string]float64)
	for name, value := range p.entries(node) {
		steps[p.mention("step", name)] = p.seconds(value, time.Nanosecond)
	}
	return steps
}

func (p *costParser) seconds(node ast.Node, least time.Duration) float64 {
	value, err := time.ParseDuration(node.GetToken().Value)
	if err != nil || value < least {
		p.fail(node.GetToken(), "expected a duration of at least %s, such as 200us", least)
	}
	return value.Seconds()
}

func (p *costParser) number(node ast.Node, least float64) float64 {
	const most = 1000
	value, err := strconv.ParseFloat(node.GetToken().Value, 64)
	if err != nil || math.IsNaN(value) || value < least || value > most {
		p.fail(node.GetToken(), "expected a number from %g to %d", least, most)
	}
	return value
}
