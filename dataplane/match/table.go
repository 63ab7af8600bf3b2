package match

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
)

const (
	// maxCombinations bounds the postings that several lists of one clause multiply to. The longer ones are then left to the filter.
	maxCombinations = 256
	// maxComputed bounds the tables of a level that evaluate an expression, which may be one member's own, for every row.
	maxComputed = 32
	// unsure is the hash of the rows that have a null where a table needs a value. All other hashes are odd.
	unsure = 0
)

// table finds the nodes whose clause has equalities on some subjects, and perhaps a range on one more.
// All equalities go into one hash, so a clause is as selective as they are together.
type table struct {
	name  string
	level *level
	// position is its place among the level's.
	position int
	keys     []subject
	// ranged has no Subject if there is no range.
	ranged subject
	// wary says that a row with a null has to reach the nodes, since they may reject it.
	wary    bool
	buckets map[bucket]*posting
}

// bucket is the children of one node that are posted under one hash.
type bucket struct {
	parent *node
	hash   uint64
}

// subject is what a table computes of a row.
type subject struct {
	*expression.Subject
	// literals are those of a member that has it.
	literals []record.Literal
	// prefix is how many bytes of a string count, or -1 for all.
	prefix int
	name   string
}

// term is a subject and what a clause asks of it: one of some hashes, or a range.
type term struct {
	subject
	hashes    []uint64
	low, high float64
}

// post enters a new node in the tables of its parent's level, unless it has to be given every row.
func (x *Index) post(n *node, e entrance) {
	in := n.parent.level
	clauses := make([][]term, len(e.guard))
	for i, clause := range e.guard {
		clauses[i] = termsOf(clause, n.literals)
		if in.computed >= maxComputed && in.byName[nameOf(clauses[i], e.wary)] == nil {
			plain := slices.DeleteFunc(slices.Clone(clause), func(t expression.Test) bool { return t.Subject.Computed })
			clauses[i] = termsOf(plain, n.literals)
		}
		if len(clauses[i]) == 0 {
			return
		}
	}
	for _, terms := range clauses {
		t, low, high := in.table(terms, e.wary), math.Inf(-1), math.Inf(1)
		if last := terms[len(terms)-1]; t.ranged.Subject != nil {
			low, high = last.low, last.high
		}
		hashes := combinations(terms[:len(t.keys)])
		if e.wary && len(t.keys) > 0 {
			hashes = append(hashes, unsure)
		}
		for _, hash := range hashes {
			x.serial++
			p := &posting{node: n, table: t, hash: hash, low: low, high: high, reach: high, serial: x.serial}
			t.buckets[p.bucket()], n.postings = t.buckets[p.bucket()].with(p), append(n.postings, p)
		}
	}
	if len(clauses) > 1 {
		n.serial = x.serial
	}
}

// termsOf returns the equalities of a clause in the order of their names, and then its narrowest range, if it has any.
func termsOf(clause expression.Clause, literals []record.Literal) []term {
	var exact, ranges []term
	for _, test := range clause {
		t, literal := term{subject: subjectOf(test, literals), low: math.Inf(-1), high: math.Inf(1)}, literals[test.Slot]
		if isExact(test) {
			t.hashes = hashesOf(test, literal)
			exact = append(exact, t)
			continue
		}
		at := slices.IndexFunc(ranges, func(other term) bool { return other.name == t.name })
		if at < 0 {
			at, ranges = len(ranges), append(ranges, t)
		}
		if bound := numberOf(literal, test.Type); test.Relation == expression.AtLeast {
			ranges[at].low = max(ranges[at].low, bound)
		} else {
			ranges[at].high = min(ranges[at].high, bound)
		}
	}
	slices.SortStableFunc(exact, func(a, b term) int { return len(a.hashes) - len(b.hashes) })
	for i, product := 0, 1; i < len(exact); i++ {
		if product *= len(exact[i].hashes); product > max(maxCombinations, len(exact[i].hashes)) {
			exact = exact[:i]
		}
	}
	slices.SortStableFunc(exact, func(a, b term) int { return strings.Compare(a.name, b.name) })
	if ranges != nil {
		exact = append(exact, slices.MinFunc(ranges, func(a, b term) int { return cmp.Compare(a.high-a.low, b.high-b.low) }))
	}
	return exact
}

func subjectOf(test expression.Test, literals []record.Literal) subject {
	s := subject{Subject: test.Subject, literals: literals, prefix: -1}
	if test.Relation == expression.StartsWith {
		s.prefix = len(literals[test.Slot].Text)
	}
	name := binary.AppendVarint([]byte(test.Subject.Spelling+"\x00"), int64(s.prefix))
	for _, slot := range s.Slots {
		name = appendLiteral(name, literals[slot])
	}
	s.name = string(name)
	return s
}

func numberOf(literal record.Literal, kind record.Type) float64 {
	if kind == record.Float {
		return math.Float64frombits(literal.Bits)
	}
	return float64(int64(literal.Bits))
}

// hashesOf returns those of the values that a subject must have one of. There is at least one.
func hashesOf(test expression.Test, literal record.Literal) []uint64 {
	items := []record.Literal{literal}
	if test.Relation == expression.Among && len(literal.Items) > 0 {
		items = literal.Items
	}
	hashes := make([]uint64, len(items))
	for i, item := range items {
		switch kind := test.Subject.Type(); {
		case kind == record.String:
			hashes[i] = xxh3.HashString(item.Text)
		case kind == record.Float:
			hashes[i] = hashOfFloat(numberOf(item, test.Type))
		case test.Type == record.Float:
			hashes[i] = uint64(int64(numberOf(item, test.Type)))
		default:
			hashes[i] = item.Bits
		}
	}
	return hashes
}

// hashOfFloat is the same for both zeros.
func hashOfFloat(x float64) uint64 { return math.Float64bits(x + 0) }

// mix adds a value to a hash.
func mix(hash, value uint64) uint64 {
	const multiplier = 0x9e3779b97f4a7c15
	hash = (hash*multiplier ^ value) * multiplier
	return (hash^hash>>32)*multiplier | 1
}

// combinations returns the hash of each way to take one value of every term, each once.
func combinations(terms []term) []uint64 {
	hashes := []uint64{1}
	for _, t := range terms {
		longer := make([]uint64, 0, len(hashes)*len(t.hashes))
		for _, hash := range hashes {
			for _, value := range t.hashes {
				longer = append(longer, mix(hash, value))
			}
		}
		hashes = longer
	}
	slices.Sort(hashes)
	return slices.Compact(hashes)
}

func nameOf(terms []term, wary bool) string {
	var name []byte
	for _, t := range terms {
		name = append(binary.AppendUvarint(name, uint64(2*len(t.name)+min(len(t.hashes), 1))), t.name...)
	}
	if wary {
		name = append(name, 0)
	}
	return string(name)
}

// table returns the one for clauses with these terms.
func (l *level) table(terms []term, wary bool) *table {
	name := nameOf(terms, wary)
	if known := l.byName[name]; known != nil {
		return known
	}
	t := &table{name: name, level: l, position: len(l.tables), wary: wary, buckets: map[bucket]*posting{}}
	for _, one := range terms {
		if one.hashes == nil {
			t.ranged = one.subject
		} else {
			t.keys = append(t.keys, one.subject)
		}
	}
	if l.byName == nil {
		l.byName = map[string]*table{}
	}
	l.tables, l.byName[name], l.computed = append(l.tables, t), t, l.computed+t.computes()
	return t
}

// computes is 1 for a table that evaluates an expression, and else 0.
func (t *table) computes() int {
	if t.ranged.Subject != nil && t.ranged.Computed || slices.ContainsFunc(t.keys, func(s subject) bool { return s.Computed }) {
		return 1
	}
	return 0
}

func (p *posting) bucket() bucket { return bucket{p.node.parent, p.hash} }

// withdraw takes a posting out of its table, and the table out of its level if that empties it.
func (p *posting) withdraw() {
	t, l := p.table, p.table.level
	if rest := t.buckets[p.bucket()].without(p); rest != nil {
		t.buckets[p.bucket()] = rest
		return
	}
	if delete(t.buckets, p.bucket()); len(t.buckets) == 0 {
		last := len(l.tables) - 1
		l.tables[t.position], l.tables[last].position = l.tables[last], t.position
		l.tables[last], l.tables, l.computed = nil, l.tables[:last], l.computed-t.computes()
		delete(l.byName, t.name)
	}
}
