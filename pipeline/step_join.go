package pipeline

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/pipeline/record"
)

// JoinKind says which rows a join makes.
type JoinKind string

// The kinds of join.
const (
	// Inner makes a row of each pair, and Left also one of each left record that is in none.
	Inner JoinKind = "inner"
	Left  JoinKind = "left"
	// AsOf makes one row of each left record, with the value that each right field had last been given by then.
	AsOf JoinKind = "asof"
)

// AnyTime is the Within of a join that pairs records however far apart they are.
const AnyTime time.Duration = math.MaxInt64

// Join puts together records with equal keys. Its right side is the last step of From,
// and its left side the others. Its Output is the Input, then the fields of Right that are not keys.
type Join struct {
	Rows  JoinKind
	Right record.Schema
	// On holds the positions of the keys in the Input, and RightOn those in Right. None is a list.
	On, RightOn []int
	// Within is how far apart in event time the two of a pair may be. It is 0 for AsOf.
	Within time.Duration
	// TTL is how long after its last change, in event time, AsOf forgets a key. It is 0 for never.
	TTL time.Duration
}

// Kind implements Operation.
func (*Join) Kind() string { return "join" }

// Side returns 1 if the step at this position of From is the right side of a join, and else 0.
func (s *Step) Side(from int) int {
	if _, joins := s.Operation.(*Join); joins && from == len(s.From)-1 {
		return 1
	}
	return 0
}

// Inputs returns the schema of each side: the Input and, for a join, that of its right side.
func (s *Step) Inputs() []record.Schema {
	if join, ok := s.Operation.(*Join); ok {
		return []record.Schema{s.Input, join.Right}
	}
	return []record.Schema{s.Input}
}

func (j *Join) traits(step *Step) []trait {
	return append([]trait{
		{"keys", fmt.Sprint(j.On, j.RightOn)},
		{`"kind"`, string(j.Rows)},
		{`"within"`, j.Within.String()},
		{"input's fields", spellFields(step.Input) + "with " + spellFields(j.Right)},
	}, ttlTraits(j.TTL)...)
}

func (*Join) settings(step *Step) []string { return step.Output.Names() }

func (*Join) splitting() splitting { return splitsInVain }

// linkRight makes the step that a join names in "with" its last input.
func (p *parser) linkRight(d *draft, drafts []*draft, named map[string]*draft) {
	p.Keys(d.body, "key", "with", "on", "within", "kind", "ttl")
	with := p.Require(d.body, "with")
	if d.right = p.step(with, drafts, named); d.right == nil {
		return
	}
	if d.node.Get("from") == nil && slices.Contains(d.from, d.right) {
		p.Fail(with, `%q is the step above, so it would be joined with itself; name the left side in "from"`, with.Text)
	}
	p.link(with, d.right, d)
}

func (p *parser) join(d *draft) *Join {
	join := &Join{Rows: Inner, Right: d.right.Output}
	if kind := d.body.Get("kind"); kind != nil {
		join.Rows = JoinKind(p.Word(kind, "kind of join", string(Inner), string(Left), string(AsOf)))
	}
	for _, side := range d.from {
		if side.updating != nil {
			p.Fail(d.node, "%q has endless input and no window, so it writes a key again whenever it changes, "+
				"and this join would pair the key each time; give %[1]q a window", side.updating.Name)
		}
	}
	if join.TTL = p.Period(d.body.Get("ttl"), 0); join.TTL > 0 && join.Rows != AsOf {
		p.Fail(d.body.Get("ttl"), `this join forgets its records after "within"; "ttl" goes with "kind: asof"`)
	}
	p.joinKeys(d, join)
	p.joinTime(d, join)

	d.Output = slices.Clone(d.Input)
	prefix := strings.NewReplacer("-", "_", ".", "_").Replace(d.right.Name) + "_"
	for column, field := range join.Right {
		if slices.Contains(join.RightOn, column) {
			continue
		}
		if d.Input.Index(field.Name) >= 0 {
			field.Name = prefix + field.Name
		}
		p.add(d, d.body, field)
	}
	return join
}

func (p *parser) joinKeys(d *draft, join *Join) {
	join.On, join.RightOn = withMember(d.Input), withMember(join.Right)
	for _, pair := range p.pairedNames(p.Require(d.body, "on")) {
		left, right := p.field(pair.Key, d.Input), p.field(pair.Value, join.Right)
		switch {
		case p.Err != nil:
			return
		case slices.Contains(join.On, left):
			p.Fail(pair.Key, `"on" names the field %q twice`, pair.Key.Text)
		case d.Input[left].Type == record.List:
			p.Fail(pair.Key, "cannot join on %q, which is a list; flatmap it first", pair.Key.Text)
		case d.Input[left].Type != join.Right[right].Type:
			p.Fail(pair.Value, "%q is of type %s in %q, but %q is of type %s in %q; give them the same type",
				pair.Key.Text, d.Input[left].Type, d.From[0].Name, pair.Value.Text, join.Right[right].Type, d.right.Name)
		}
		join.On, join.RightOn = append(join.On, left), append(join.RightOn, right)
	}
}

func (p *parser) joinTime(d *draft, join *Join) {
	within := d.body.Get("within")
	switch {
	case join.Rows == AsOf && within != nil:
		p.Fail(within, `a change holds until the next, however long that takes; remove "within"`)
	case join.Rows == AsOf || within != nil:
		join.Within = p.Duration(within)
	case d.Endless:
		p.Fail(d.body, `a join of endless input needs "within", such as 10s, or it would keep every record for ever; `+
			`for a table use a lookup, and for a stream of changes "kind: asof"`)
	default:
		join.Within = AnyTime
		return
	}
	for _, side := range d.from {
		if side.timeless != nil {
			p.Fail(d.body, "the rows of %q have no event time, because it has no window of time, and this join goes by time; "+
				"give it one", side.timeless.Name)
		}
	}
	p.checkClocks(d)
}

// checkClocks refuses a join by time between event times and the moment at which a file happens to be read.
func (p *parser) checkClocks(d *draft) {
	var timed, untimed *Step
	for _, source := range endsOf(d.Step, func(step *Step) []*Step { return step.From }) {
		switch read, reads := source.Operation.(*Read); {
		case !reads:
		case read.Time >= 0:
			timed = source
		case !source.Endless:
			untimed = source
		}
	}
	if timed != nil && untimed != nil {
		p.Fail(d.body, `%q names no "time", so the moment when it is read would be compared with the event times of %q; `+
			`give it one, or use a lookup if it is a table`, untimed.Name, timed.Name)
	}
}
