package pipeline

import (
	"cmp"
	"iter"
	"runtime"
	"strings"
	"sync"
	"weak"
)

// Catalogue turns definitions into members, so that those of one shape share it. It keeps no shape alive. It is safe for concurrent use.
type Catalogue struct {
	mutex  sync.Mutex
	shapes map[string]weak.Pointer[Shape]
}

// NewCatalogue returns an empty one.
func NewCatalogue() *Catalogue { return &Catalogue{shapes: map[string]weak.Pointer[Shape]{}} }

// Members yields, for each definition in turn, its member or the error that its Parse has.
// Each that is like an earlier one of the same call takes a small part of the time of a Parse.
func (c *Catalogue) Members(definitions []Definition) iter.Seq2[*Member, error] {
	return func(yield func(*Member, error) bool) {
		b := &binder{catalogue: c}
		for _, definition := range definitions {
			if !yield(b.member(definition)) {
				return
			}
		}
	}
}

// Member is Members for one definition.
func (c *Catalogue) Member(definition Definition) (*Member, error) {
	return (&binder{catalogue: c}).member(definition)
}

func (b *binder) member(d Definition) (*Member, error) {
	m := d.manuscript()
	if text := d.source(); len(text) <= maxDocumentBytes && !strings.Contains(text, gap) {
		var fitted *stencil
		fitted, m.values = b.stencils.fit(text)
		m.tree = fitted.parsed()
	}
	if member, _ := b.bind(m); member != nil && d.admits(member.Name) == nil {
		return member, nil
	}
	m, spec, err := d.parse()
	if err != nil {
		return nil, err
	}
	if member, _ := b.bind(m); member != nil {
		return member, nil
	}
	spec.anchor(d.Directory)
	member := spec.member()
	member.Alone, member.StateKeys = cmp.Or(member.Alone, "it cannot be compared with others"), nil
	return member, nil
}

// intern returns the shape that has this key, which is the given one unless another is still in use.
func (c *Catalogue) intern(key string, shape *Shape) *Shape {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if known := c.shapes[key].Value(); known != nil {
		return known
	}
	c.shapes[key] = weak.Make(shape)
	runtime.AddCleanup(shape, c.forget, key)
	return shape
}

func (c *Catalogue) forget(key string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.shapes[key].Value() == nil {
		delete(c.shapes, key)
	}
}
