package depot

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
)

const (
	// stateFormat covers the pages too, and the frames in them.
	stateFormat = "depot 1"
	// inlineBytes is how much of the index a state holds itself.
	inlineBytes = 8 << 10
	// longestChain is how many pages of changes may follow a whole index.
	longestChain = 256
)

// index is how checkpoints list the lanes: as a chain of pages, each with the lanes that changed since
// the one before, and then the recent ones in the state itself. So a checkpoint costs what has changed.
type index struct {
	chain  []*page
	recent lanes
	// state is that of the last seal, and changed says that the next will differ.
	state   []byte
	changed bool
}

// listing is a state, or a page of the index, which has only Pages and Lanes.
type listing struct {
	Chain    []pageID
	Pages    []pageID
	Lanes    []listedLane
	Refusals []connector.Refusal
}

// listedLane takes the place of any earlier one of its key. With nothing but a key it removes that.
type listedLane struct {
	Key, Spelling                string
	State                        []byte
	Messages, Continued, Unshown bool
	Pieces                       []listedPiece
}

// listedPiece lies in the listing's page of this index.
type listedPiece struct{ Page, Offset, Size, Rows int32 }

func (l *listedLane) isEmpty() bool { return l.State == nil && !l.Continued && len(l.Pieces) == 0 }

// decode refuses a listing with a piece that lies in none of its pages.
func (l *listing) decode(data []byte) error {
	if err := (connector.Resume{State: data}).Decode(stateFormat, l); err != nil {
		return err
	}
	for _, listed := range l.Lanes {
		for _, p := range listed.Pieces {
			if min(p.Page, p.Offset, p.Size) < 0 || int(p.Page) >= len(l.Pages) {
				return errors.New("its checkpoint is damaged: rows that wait for their destinations are in no page")
			}
		}
	}
	return nil
}

// touch has the next checkpoint list a lane.
func (d *Depot) touch(l *lane) {
	if d.resumable() {
		d.index.recent.add(l)
		d.index.changed = true
	}
}

// save returns the state, once no rows are loose.
func (d *Depot) save() (_ []byte, err error) {
	x := &d.index
	if !x.changed && len(d.refusals) == 0 {
		return x.state, nil
	}
	state := d.list(x.recent.all, len(x.chain) > 0)
	changes, err := connector.EncodeState(stateFormat, state)
	if err == nil && len(changes) > inlineBytes {
		state, err = listing{}, d.extendChain(changes)
	}
	if err != nil {
		return nil, err
	}
	for _, p := range x.chain {
		state.Chain = append(state.Chain, p.pageID)
	}
	state.Refusals, x.changed = d.refusals, false
	x.state, err = connector.EncodeState(stateFormat, state)
	return x.state, err
}

// extendChain starts anew with all lanes once the changes outweigh them.
func (d *Depot) extendChain(changes []byte) (err error) {
	x, size := &d.index, len(changes)
	x.recent.take()
	for _, p := range x.chain[min(1, len(x.chain)):] {
		size += p.Size
	}
	if len(x.chain) > longestChain || len(x.chain) > 0 && size > 2*x.chain[0].Size {
		d.pages.spent, x.chain = append(d.pages.spent, x.chain...), nil
		changes, err = connector.EncodeState(stateFormat, d.list(slices.Collect(maps.Values(d.lanes)), false))
	}
	x.chain = append(x.chain, d.pages.newPage(changes))
	return err
}

// list leaves out the lanes that have nothing to keep, unless there are earlier listings that may have them.
func (d *Depot) list(some []*lane, overrides bool) (all listing) {
	numbers := map[*page]int32{}
	for _, l := range some {
		l = cmp.Or(d.lanes[l.Key], l) // One that was erased may have a successor.
		listed := listedLane{
			Key: l.Key, Spelling: l.Spelling, State: l.state,
			Messages: l.Messages, Continued: l.has(isContinued), Unshown: l.has(isUnshown),
		}
		for _, p := range l.pieces {
			number, known := numbers[p.page]
			if !known {
				number = int32(len(all.Pages))
				numbers[p.page], all.Pages = number, append(all.Pages, p.page.pageID)
			}
			listed.Pieces = append(listed.Pieces, listedPiece{number, p.offset, p.size, p.rows})
		}
		if overrides || !listed.isEmpty() {
			all.Lanes = append(all.Lanes, listed)
		}
	}
	return all
}

// restore makes the lanes of the checkpoint, which are orphans until routes lead to them.
func (d *Depot) restore() error {
	var state listing
	if err := state.decode(d.resume.State); err != nil {
		return err
	}
	pages := map[string]*page{}
	for _, id := range state.Chain {
		var part listing
		data, err := d.load(id)
		if err == nil {
			err = part.decode(data)
		}
		if err != nil {
			return err
		}
		d.index.chain = append(d.index.chain, &page{pageID: id})
		d.enter(&part, pages)
	}
	d.enter(&state, pages)
	for _, listed := range state.Lanes {
		d.index.recent.add(cmp.Or(d.lanes[listed.Key], &lane{Destination: Destination{Kind: new(Kind), Key: listed.Key}}))
	}
	for _, l := range d.lanes {
		d.orphans.add(l)
		for _, p := range l.pieces {
			if p.page.live == 0 {
				d.pages.adopt(p.page)
			}
			p.page.live, d.pages.pieces, d.nonEmpty[l] = p.page.live+int(p.size), d.pages.pieces+1, true
		}
	}
	slices.SortFunc(d.pages.all, func(a, b *page) int { return b.live - a.live })
	d.refusals, d.index.state = state.Refusals, d.resume.State
	d.gauge()
	return nil
}

func (d *Depot) enter(part *listing, pages map[string]*page) {
	for _, id := range part.Pages {
		if pages[id.Name] == nil {
			pages[id.Name] = &page{pageID: id}
		}
	}
	now := seconds(time.Now())
	for _, listed := range part.Lanes {
		if delete(d.lanes, listed.Key); listed.isEmpty() {
			continue
		}
		l := &lane{state: listed.State, recovered: now}
		l.Key, l.Kind = listed.Key, &Kind{Spelling: listed.Spelling, Messages: listed.Messages}
		if listed.Continued {
			l.marks |= isContinued
		}
		if listed.Unshown {
			l.marks |= isUnshown | isDue
		}
		for _, p := range listed.Pieces {
			in := pages[part.Pages[p.Page].Name]
			l.pieces = append(l.pieces, piece{page: in, offset: p.Offset, size: p.Size, rows: p.Rows, since: now})
		}
		d.lanes[l.Key] = l
	}
}
