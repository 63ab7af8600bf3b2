package pipeline

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/suggest"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// userCode is the part of a parser that knows users' code.
type userCode struct {
	// provider is nil if there is none, and calls is the scope of the present pipeline.
	provider code.Provider
	calls    *code.Scope
}

func userCodeOf(provided []code.Provider) userCode {
	if len(provided) == 0 {
		return userCode{}
	}
	return userCode{provider: provided[0]}
}

// openCode finds the units that a pipeline may call.
func (p *parser) openCode(root *yaml.Node) {
	module := root.Get("module")
	if p.calls = nil; p.provider == nil {
		if module != nil {
			p.Fail(module, "a pipeline with a module has to be applied by the tsalps command, which sends the module along")
		}
		return
	}
	p.calls = &code.Scope{Program: p.provider.Program()}
	path, err := p.Text(module), p.calls.Program.Check()
	if err != nil {
		p.Fail(root, "%v", err)
	}
	if module == nil || p.Err != nil {
		return
	}
	if p.calls.Hash, p.calls.Module, err = p.provider.Module(path); err != nil {
		if unreadable, ok := errors.AsType[*fs.PathError](err); ok {
			err = unreadable.Err
		}
		p.Fail(module, "cannot use %q as a module: %v", path, err)
	}
}

// closeCode returns the calls that a pipeline makes, or nil if there are none.
func (p *parser) closeCode(root *yaml.Node) *code.Scope {
	switch module := root.Get("module"); {
	case p.calls == nil || p.Err != nil:
	case len(p.calls.Uses) > 0 && root.Get("flink") != nil:
		p.Fail(root.Get("flink"), `Flink cannot run %s, which is Go; remove "flink"`, p.calls.Uses[0].Title())
	case len(p.calls.Uses) > 0:
		return &code.Scope{Hash: p.calls.Hash, Uses: p.calls.Uses}
	case module != nil:
		p.Fail(module, `no step calls anything of this module; remove "module"`)
	}
	return nil
}

// operator reads the "operator" and "settings" of a step, and returns the position in its Input of each field that is read.
// use is never nil.
func (p *parser) operator(d *draft, kind code.Kind) (use *code.Use, columns []int) {
	at := p.Require(d.body, "operator")
	if use = p.calls.Use(kind, p.Text(at)); use == nil {
		if names := p.calls.Names(kind); len(names) > 0 {
			p.Fail(at, "%s", suggest.Unknown(string(kind), at.Text, names))
		}
		p.Fail(at, `this program has no %s %q; use the program that registers it, or name its WebAssembly "module"`, kind, at.Text)
		return &code.Use{}, nil
	}
	for _, field := range use.Input {
		column := d.Input.Index(field.Name)
		if column < 0 {
			p.Fail(at, "%s reads a field that its input lacks: %s", use.Title(), suggest.Unknown("field", field.Name, d.Input.Names()))
		} else if given := d.Input[column].Type; !field.Takes(given) {
			p.Fail(at, "%s reads %q as %s, but it is of type %s; convert it in a map step", use.Title(), field.Name, field.Type, given)
		}
		columns = append(columns, column)
	}
	settings := d.body.Get("settings")
	use.Given = p.operatorSettings(settings, &use.Signature)
	if configurable, present := p.calls.Unit(kind, use.Name).Code.(code.Configurable); present && p.Err == nil {
		if _, err := configurable.Configure(use.Given); err != nil {
			p.Fail(cmp.Or(settings, at), "%s: %v", use.Title(), err)
		}
	}
	return use, columns
}

// operatorSettings returns them as a JSON object, or "" if there are none.
func (p *parser) operatorSettings(n *yaml.Node, signature *code.Signature) string {
	names := code.Schema(signature.Settings).Names()
	if n != nil && len(names) == 0 {
		p.Fail(n, `%s has no settings; remove "settings"`, signature.Title())
	}
	if p.Keys(n, "setting", names...); n == nil || p.Err != nil {
		return ""
	}
	values := map[string]any{}
	for _, e := range n.Entries {
		values[e.Key.Text] = p.operatorSetting(e.Value, signature.Settings[slices.Index(names, e.Key.Text)])
	}
	encoded, _ := json.Marshal(values) // What could not be encoded has been refused.
	return string(encoded)
}

func (p *parser) operatorSetting(n *yaml.Node, field code.Field) any {
	switch field.Type {
	case record.Int:
		if field.Duration {
			return p.Duration(n)
		}
		return p.Integer(n, 0, math.MinInt64, math.MaxInt64-1)
	case record.Float:
		return p.Number(n, 0, -1e18, 1e18)
	case record.Bool:
		return p.Boolean(n)
	case record.Time:
		at, err := time.Parse(time.RFC3339Nano, p.Text(n))
		if err != nil {
			p.Fail(n, "%s be a time such as 2026-01-02T15:04:05Z, not %q", n.Must(), n.Text)
		}
		return at
	case record.List:
		items := []string{}
		for _, item := range p.List(n) {
			items = append(items, p.AnyText(item))
		}
		return items
	case record.String:
		return p.AnyText(n)
	default:
		return p.Untyped(n)
	}
}
