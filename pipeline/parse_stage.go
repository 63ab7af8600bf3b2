package pipeline

import "slices"

// place puts a checked step in a stage, and reports whether it starts one.
func (p *parser) place(d *draft) bool {
	parallelism, partitioning, cost := d.node.get("parallelism"), d.node.get("partitioning"), d.node.get("cost")
	operation, isKeyed := d.Operation.(keyed)
	if partitioning != nil && !isKeyed {
		p.fail(partitioning, `this %s step has no keys, so it has no "partitioning"`, d.Operation.Kind())
	}
	d.Cost = p.duration(cost)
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

func (p *parser) partitioning(n *node, split splitting) Partitioning {
	asked := Auto
	if n != nil {
		asked = Partitioning(p.word(n, vocabulary{kind: "partitioning", known: []string{string(Auto), string(Hash), string(TSA)}}))
	}
	if asked == TSA && split == neverSplits {
		p.fail(n, `this step takes each key's records in order, so tsa cannot split a key; remove "partitioning"`)
	}
	if asked == Auto && split != splits {
		return Hash
	}
	return asked
}

func (p *parser) bounds(n *node, most int64) Bounds {
	tasks := func(n *node, fallback int64) int { return int(p.integer(n, fallback, 1, most)) }
	if n != nil && n.shape == scalar {
		pinned := tasks(n, 1)
		return Bounds{Min: pinned, Max: pinned}
	}
	p.keys(n, vocabulary{kind: "key", known: []string{"min", "max"}})
	bounds := Bounds{Min: tasks(n.get("min"), 1), Max: tasks(n.get("max"), most)}
	if bounds.Min > bounds.Max {
		p.fail(n, `"min" is %d, which is more than the "max" of %d`, bounds.Min, bounds.Max)
	}
	return bounds
}
