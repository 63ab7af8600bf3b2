package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/pipeline/suggest"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// draft is a step while it is being checked.
type draft struct {
	*Step
	// node is the whole step, and body is the value under the key that names its kind.
	node, body *yaml.Node
	kind       stepKind
	from       []*draft
	// right is the last of from, in a join.
	right *draft
	// These are steps at or before this one, if there are any: timeless leaves its rows
	// with no event time, updating writes each key many times, and shuffled keeps no order.
	timeless, updating, shuffled *Step
	// paths counts the ways by which its rows come from a read or a keyed step.
	paths int
}

// maxLeastTasks bounds the tasks that a file can demand of a pipeline. Memory grows with the pairs of them.
const maxLeastTasks = 16 << 10

// graph returns a pipeline's steps and stages, each after all that it reads.
func (p *parser) graph(list *yaml.Node) ([]*Step, []*Stage) {
	if !p.Is(list, yaml.Sequence) {
		return nil, nil
	}
	if len(list.Items) > maxSteps {
		p.Fail(list.Items[maxSteps], "a pipeline has at most %d steps", maxSteps)
		return nil, nil
	}
	drafts := make([]*draft, len(list.Items))
	for i, item := range list.Items {
		drafts[i] = p.draft(item)
	}
	if p.Err != nil {
		return nil, nil
	}
	p.connect(drafts, p.nameSteps(drafts))

	var steps []*Step
	var stages []*Stage
	tasks := 0
	for _, d := range p.sorted(drafts) {
		if p.check(d); p.Err != nil {
			return nil, nil
		}
		if p.place(d) {
			stages, tasks = append(stages, d.Stage), tasks+d.Stage.Parallelism.Min
		}
		if tasks > maxLeastTasks {
			p.Fail(d.node, `the stages up to here ask for more than %d tasks in all; lower or remove "parallelism"`, maxLeastTasks)
		}
		p.floors(d)
		steps = append(steps, d.Step)
	}
	p.checkEnds(list, drafts)
	return steps, stages
}

func (p *parser) draft(item *yaml.Node) *draft {
	kinds := stepKinds()
	var names []string
	for _, kind := range kinds {
		names = append(names, kind.name)
	}
	keys := slices.Concat(names, []string{"name", "from", "parallelism", "partitioning", "cost", "floors"})
	d := &draft{Step: &Step{}, node: item}
	if item.Shape != yaml.Mapping {
		p.Fail(item, `a step must be a mapping, such as "filter: score > 10", not %s`, item.Shape)
	}
	for _, e := range item.Entries {
		if d.body != nil && d.body.Shape == yaml.Nothing && !slices.Contains(keys, e.Key.Text) {
			p.Fail(e.Key, "%q has nothing under it; if %q belongs to it, indent it further", d.body.Key, e.Key.Text)
		}
		if instead := stepCounterpart(e.Key.Text); instead != "" {
			p.Fail(e.Key, "unknown step %q; %s", e.Key.Text, instead)
		}
		kind := slices.Index(names, p.Word(e.Key, "step or key", keys...))
		if kind < 0 {
			continue
		}
		if d.body != nil {
			p.Fail(e.Key, `this step is already %q; start another with "- %s:"`, d.body.Key, e.Key.Text)
		}
		d.body, d.kind = e.Value, kinds[kind]
	}
	if d.body == nil {
		p.Fail(item, "this step does nothing; give it one of %s", strings.Join(names, ", "))
	}
	return d
}

// stepCounterpart says what does the work of a step that other tools have and we do not, if there is such a thing.
func stepCounterpart(name string) string {
	switch name {
	case "where", "having":
		return `write "filter"`
	case "group", "group_by", "window", "distinct":
		return `write an "aggregate", with "by" and perhaps a "window"`
	case "sort", "order_by", "limit":
		return "a stream is neither sorted nor cut short, so do that to the output"
	}
	return ""
}

// nameSteps calls the steps that have no name "filter", "filter-2" and so on.
func (p *parser) nameSteps(drafts []*draft) map[string]*draft {
	named := map[string]*draft{}
	for _, d := range drafts {
		if at := d.node.Get("name"); at != nil {
			d.Name = p.Name(at)
			if other := named[d.Name]; other != nil {
				p.Fail(at, "the step on line %d is also named %q", other.node.Line, d.Name)
			}
			named[d.Name] = d
		}
	}
	counts := map[string]int{}
	for _, d := range drafts {
		for kind := d.body.Key; d.Name == ""; {
			name := kind
			if counts[kind]++; counts[kind] > 1 {
				name = fmt.Sprintf("%s-%d", kind, counts[kind])
			}
			if named[name] == nil {
				d.Name, named[name] = name, d
			}
		}
	}
	return named
}

func (p *parser) connect(drafts []*draft, named map[string]*draft) {
	for i, d := range drafts {
		from := d.node.Get("from")
		switch {
		case d.body.Key == "read":
			if from != nil {
				p.Fail(from, `a read step has no "from"`)
			}
		case from == nil && i == 0:
			p.Fail(d.node, `the first step has nothing above it to read; start with a read step, or give it "from"`)
		case from == nil:
			p.link(d.node, drafts[i-1], d)
		case len(p.List(from)) == 0:
			p.Fail(from, `"from" must name at least one step`)
		}
		for _, item := range p.List(from) {
			if source := p.step(item, drafts, named); slices.Contains(d.from, source) {
				p.Fail(item, `"from" names the step %q twice`, source.Name)
			} else if source != nil {
				p.link(item, source, d)
			}
		}
		if d.body.Key == "join" {
			p.linkRight(d, drafts, named)
		}
	}
}

// step returns the step that n names, or nil after an error.
func (p *parser) step(n *yaml.Node, drafts []*draft, named map[string]*draft) *draft {
	found := named[p.Text(n)]
	if found == nil && p.Err == nil {
		p.Fail(n, "%s", suggest.Unknown("step", n.Text, stepNames(drafts)))
	}
	return found
}

func (p *parser) link(at *yaml.Node, source, reader *draft) {
	if source.body.Key == "write" {
		p.Fail(at, `the step %q is a write, which has no output; name the step to read with "from"`, source.Name)
		return
	}
	if !slices.Contains(reader.from, source) {
		source.To = append(source.To, reader.Step)
	}
	reader.from, reader.From = append(reader.from, source), append(reader.From, source.Step)
}

// sorted keeps the file's order, except that it moves a step ahead of those that read it.
func (p *parser) sorted(drafts []*draft) []*draft {
	var order, path []*draft
	done := map[*draft]bool{}
	var visit func(d *draft)
	visit = func(d *draft) {
		if done[d] || p.Err != nil {
			return
		}
		if start := slices.Index(path, d); start >= 0 {
			p.Fail(d.node, "steps read each other in a circle: %s reads %s", strings.Join(stepNames(path[start:]), " reads "), d.Name)
			return
		}
		path = append(path, d)
		for _, source := range d.from {
			visit(source)
		}
		path, order, done[d] = path[:len(path)-1], append(order, d), true
	}
	for _, d := range drafts {
		visit(d)
	}
	if p.Err != nil {
		return nil
	}
	return order
}

// countPaths bounds the work of one chunk, which takes every path even if no record does.
// Branches that part and meet again multiply the paths, until a keyed step starts afresh.
func (p *parser) countPaths(d *draft) {
	for _, source := range d.from {
		d.paths += source.paths
	}
	if d.paths > maxPaths {
		p.Fail(d.node, `more than %d paths lead to this step, since branches part and meet again so often; `+
			`use a map with "?:" in place of some`, maxPaths)
	}
	if len(d.from) == 0 || d.Keyed() {
		d.paths = 1
	}
}

func (p *parser) checkEnds(list *yaml.Node, drafts []*draft) {
	if !slices.ContainsFunc(drafts, func(d *draft) bool { return d.body.Key == "write" }) {
		p.Fail(list, `the pipeline writes nothing; end it with a step such as "- write: {url: -}"`)
	}
	for _, d := range drafts {
		if len(d.To) == 0 && d.body.Key != "write" {
			p.Fail(d.node, `no step reads the output of %q; name it in a "from", or remove it`, d.Name)
		}
	}
}

func stepNames(drafts []*draft) []string {
	names := make([]string, len(drafts))
	for i, d := range drafts {
		names[i] = d.Name
	}
	return names
}
