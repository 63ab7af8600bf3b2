package pipeline

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline/floor"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// place puts a checked step in a stage, and reports whether it starts one.
func (p *parser) place(d *draft) bool {
	parallelism, partitioning, cost := d.node.Get("parallelism"), d.node.Get("partitioning"), d.node.Get("cost")
	operation, isKeyed := d.Operation.(keyed)
	if partitioning != nil && !isKeyed {
		p.Fail(partitioning, `this %s step has no keys, so it has no "partitioning"`, d.Operation.Kind())
	}
	d.Cost = p.Duration(cost)
	if len(d.From) == 1 && !isKeyed && !d.broadcasts() && !d.From[0].broadcasts() && parallelism == nil && cost == nil {
		d.Stage = d.From[0].Stage
		d.Stage.Steps = append(d.Stage.Steps, d.Step)
		return false
	}

	d.Stage = &Stage{Name: d.Name, Steps: []*Step{d.Step}, Parallelism: p.bounds(parallelism, MaxParallelism), Partitioning: None}
	for _, source := range d.From {
		if !slices.Contains(d.Stage.From, source.Stage) {
			d.Stage.From = append(d.Stage.From, source.Stage)
		}
	}
	if broadcast, is := d.Operation.(*Broadcast); is {
		d.Stage.Parallelism.Max = min(d.Stage.Parallelism.Max, broadcast.Parts)
	}
	if isKeyed {
		d.Stage.Partitioning = p.partitioning(partitioning, operation.splitting())
	}
	return true
}

func (p *parser) partitioning(n *yaml.Node, split splitting) Partitioning {
	asked := Auto
	if n != nil {
		asked = Partitioning(p.Word(n, "partitioning", string(Auto), string(Hash), string(TSA)))
	}
	if asked == TSA && split == neverSplits {
		p.Fail(n, `this step takes each key's records in order, so tsa cannot split a key; remove "partitioning"`)
	}
	if asked == Auto && split != splits {
		return Hash
	}
	return asked
}

func (p *parser) bounds(n *yaml.Node, most int64) Bounds {
	tasks := func(n *yaml.Node, fallback int64) int { return int(p.Integer(n, fallback, 1, most)) }
	if n != nil && n.Shape == yaml.Scalar {
		pinned := tasks(n, 1)
		return Bounds{Min: pinned, Max: pinned}
	}
	p.Keys(n, "key", "min", "max")
	bounds := Bounds{Min: tasks(n.Get("min"), 1), Max: tasks(n.Get("max"), most)}
	if bounds.Min > bounds.Max {
		p.Fail(n, `"min" is %d, which is more than the "max" of %d`, bounds.Min, bounds.Max)
	}
	return bounds
}

// maxFloors bounds the floors of a stage, which the controller looks at several times a second.
const maxFloors = 1000

// floors gives a step's floors to its stage.
func (p *parser) floors(d *draft) {
	for _, item := range p.List(d.node.Get("floors")) {
		f := floor.Read(&p.Parser, item, MaxParallelism)
		switch most := d.Stage.Parallelism.Max; {
		case f.Tasks > most:
			p.Fail(item.Get("tasks"),
				`a floor of %d is more than the %d that "parallelism" allows the stage %q; raise that, or lower this`,
				f.Tasks, most, d.Stage.Name)
		case len(d.Stage.floors) == maxFloors:
			p.Fail(item, "a stage has at most %d floors", maxFloors)
		}
		if p.Err != nil {
			return
		}
		d.Stage.floors = append(d.Stage.floors, f)
		d.floors += f.String()
	}
}
