package pipeline

import (
	"cmp"
	"iter"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/tsalps/tsalps/pipeline/yaml"
)

// maxRecent bounds what a catalogue remembers from one call to the next,
// so that a run of small edits is quick and takes flat memory.
const maxRecent = 128

// Catalogue turns definitions into members, so that those of one shape share it.
// It keeps no shapes alive but a few recent ones. It is safe for concurrent use.
type Catalogue struct {
	shapes *shapeTable
	recent atomic.Pointer[bulkParser]
}

// NewCatalogue returns an empty one.
func NewCatalogue() *Catalogue { return &Catalogue{shapes: newShapeTable()} }

// Members yields, for each definition in turn, its member or the error that its Parse has.
// Each that is like an earlier one of the same call takes a small part of the time of a Parse.
func (c *Catalogue) Members(definitions []Definition) iter.Seq2[*Member, error] {
	return func(yield func(*Member, error) bool) {
		b := c.borrow()
		defer c.keep(b)
		for _, definition := range definitions {
			if !yield(b.member(definition)) {
				return
			}
		}
	}
}

// Member is Members for one definition.
func (c *Catalogue) Member(definition Definition) (*Member, error) {
	b := c.borrow()
	defer c.keep(b)
	return b.member(definition)
}

func (c *Catalogue) borrow() *bulkParser {
	return cmp.Or(c.recent.Swap(nil), &bulkParser{shapes: c.shapes})
}

func (c *Catalogue) keep(b *bulkParser) {
	if len(b.prototypes)+b.texts.Len()+len(b.writes) <= maxRecent {
		c.recent.Store(b)
	}
}

func (b *bulkParser) member(d Definition) (*Member, error) {
	m := d.document()
	if text := d.source(); len(text) <= yaml.MaxDocumentBytes && !strings.Contains(text, yaml.Gap) {
		var fitted *yaml.SharedText
		fitted, m.values = b.texts.Fit(text)
		m.tree = fitted.Tree()
	}
	if member, _ := b.match(m); member != nil && d.admits(member.Name) == nil {
		return member, nil
	}
	m, spec, err := d.parse()
	if err != nil {
		return nil, err
	}
	if member, _ := b.match(m); member != nil {
		return member, nil
	}
	spec.anchor(d.Directory)
	member := spec.member()
	member.Alone, member.StateKeys = cmp.Or(member.Alone, "it cannot be compared with others"), nil
	return member, nil
}

// shapeTable finds the shapes that are in use. It is apart from the Catalogue, which its cleanups must not keep alive.
type shapeTable struct {
	mutex sync.Mutex
	byKey map[string]weak.Pointer[Shape]
}

func newShapeTable() *shapeTable { return &shapeTable{byKey: map[string]weak.Pointer[Shape]{}} }

// intern returns the shape that has this key, which is the given one unless another is still in use.
func (t *shapeTable) intern(key string, shape *Shape) *Shape {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if known := t.byKey[key].Value(); known != nil {
		return known
	}
	t.byKey[key] = weak.Make(shape)
	runtime.AddCleanup(shape, t.forget, key)
	return shape
}

func (t *shapeTable) forget(key string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.byKey[key].Value() == nil {
		delete(t.byKey, key)
	}
}
