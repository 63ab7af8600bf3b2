package pipeline

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/suggest"
)

// calling is the part of a parser that knows users' code.
type calling struct {
	// provider is nil if there is none, and calls is the scope of the present pipeline.
	provider code.Provider
	calls    *code.Scope
}

func callingOf(provided []code.Provider) calling {
	if len(provided) == 0 {
		return calling{}
	}
	return calling{provider: provided[0]}
}

// openCode finds the units that a pipeline may call.
func (p *parser) openCode(document *node) {
	module := document.get("module")
	if p.calls = nil; p.provider == nil {
		if module != nil {
			p.fail(module, "a pipeline with a module has to be applied by the tsalps command, which sends the module along")
		}
		return
	}
	p.calls = &code.Scope{Program: p.provider.Program()}
	path, err := p.text(module), p.calls.Program.Check()
	if err != nil {
		p.fail(document, "%v", err)
	}
	if module == nil || p.err != nil {
		return
	}
	if p.calls.Hash, p.calls.Module, err = p.provider.Module(path); err != nil {
		if unreadable, ok := errors.AsType[*fs.PathError](err); ok {
			err = unreadable.Err
		}
		p.fail(module, "cannot use %q as a module: %v", path, err)
	}
}

// closeCode returns the calls that a pipeline makes, or nil if there are none.
func (p *parser) closeCode(document *node) *code.Scope {
	switch module := document.get("module"); {
	case p.calls == nil || p.err != nil:
	case len(p.calls.Uses) > 0 && document.get("flink") != nil:
		p.fail(document.get("flink"), `Flink cannot run %s, which is Go; remove "flink"`, p.calls.Uses[0].Title())
	case len(p.calls.Uses) > 0:
		return &code.Scope{Hash: p.calls.Hash, Uses: p.calls.Uses}
	case module != nil:
		p.fail(module, `no step calls anything of this module; remove "module"`)
	}
	return nil
}

// operator reads the "operator" and "settings" of a step, and returns the position in its Input of each field that is read.
// use is never nil.
func (p *parser) operator(d *draft, kind code.Kind) (use *code.Use, columns []int) {
	at := p.require(d.body, "operator")
	if use = p.calls.Use(kind, p.text(at)); use == nil {
		if names := p.calls.Names(kind); len(names) > 0 {
			p.fail(at, "%s", suggest.Unknown(string(kind), at.text, names))
		}
		p.fail(at, `this program has no %s %q; use the program that registers it, or name its WebAssembly "module"`, kind, at.text)
		return &code.Use{}, nil
	}
	for _, field := range use.Input {
		column := d.Input.Index(field.Name)
		if column < 0 {
			p.fail(at, "%s reads a field that its input lacks: %s", use.Title(), suggest.Unknown("field", field.Name, d.Input.Names()))
		} else if given := d.Input[column].Type; !field.Takes(given) {
			p.fail(at, "%s reads %q as %s, but it is of type %s; convert it in a map step", use.Title(), field.Name, field.Type, given)
		}
		columns = append(columns, column)
	}
	settings := d.body.get("settings")
	use.Given = p.operatorSettings(settings, &use.Signature)
	if configurable, present := p.calls.Unit(kind, use.Name).Code.(code.Configurable); present && p.err == nil {
		if _, err := configurable.Configure(use.Given); err != nil {
			p.fail(cmp.Or(settings, at), "%s: %v", use.Title(), err)
		}
	}
	return use, columns
}

// operatorSettings returns them as a JSON object, or "" if there are none.
func (p *parser) operatorSettings(n *node, signature *code.Signature) string {
	names := code.Schema(signature.Settings).Names()
	if n != nil && len(names) == 0 {
		p.fail(n, `%s has no settings; remove "settings"`, signature.Title())
	}
	if p.keys(n, vocabulary{kind: "setting", known: names}); n == nil || p.err != nil {
		return ""
	}
	values := map[string]any{}
	for _, e := range n.entries {
		values[e.key.text] = p.operatorSetting(e.value, signature.Settings[slices.Index(names, e.key.text)])
	}
	encoded, _ := json.Marshal(values) // What could not be encoded has been refused.
	return string(encoded)
}

func (p *parser) operatorSetting(n *node, field code.Field) any {
	switch field.Type {
	case record.Int:
		if field.Duration {
			return p.duration(n)
		}
		return p.integer(n, 0, math.MinInt64, math.MaxInt64-1)
	case record.Float:
		return p.number(n, 0, -1e18, 1e18)
	case record.Bool:
		return p.boolean(n)
	case record.Time:
		at, err := time.Parse(time.RFC3339Nano, p.text(n))
		if err != nil {
			p.fail(n, "%s be a time such as 2026-01-02T15:04:05Z, not %q", n.must(), n.text)
		}
		return at
	case record.List:
		items := []string{}
		for _, item := range p.list(n) {
			items = append(items, p.anyText(item))
		}
		return items
	case record.String:
		return p.anyText(n)
	default:
		return p.untyped(n)
	}
}

// anyText is text for a value that may be empty.
func (p *parser) anyText(n *node) string {
	if p.is(n, scalar) {
		p.settle(n)
	}
	return n.text
}

// untyped reads a value as JSON would have it.
func (p *parser) untyped(n *node) any {
	switch n.shape {
	case mapping:
		members := map[string]any{}
		for _, e := range n.entries {
			members[e.key.text] = p.untyped(e.value)
		}
		return members
	case sequence:
		items := []any{}
		for _, item := range n.items {
			items = append(items, p.untyped(item))
		}
		return items
	case scalar:
		if text := p.anyText(n); n.style == plain && json.Valid([]byte(text)) && !strings.ContainsAny(text, `"[{`) {
			return json.RawMessage(text)
		}
		return n.text
	default:
		return nil
	}
}
