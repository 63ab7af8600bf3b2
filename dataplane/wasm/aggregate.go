package wasm

import (
	"slices"
	"unsafe"

	"github.com/tsalps/tsalps/operator/abi"
	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// workingBytes is how much state one call takes along, unless a single row needs more.
const workingBytes = 4 << 20

// remoteAggregate implements code.Aggregate.
type remoteAggregate struct{ unit }

func (a *remoteAggregate) NewStates() code.States { return &remoteStates{unit: &a.unit} }

func (a *remoteAggregate) Results(call *code.Call, states *record.Column) (record.Column, []code.Failure) {
	rows := abi.Of(len(states.Spans), *states)
	request := abi.Message{Verb: abi.Results, Batches: []record.Batch{ownText(&rows, call.Arena)}}
	answer, failures := a.ask(call, &request, code.Progress{Row: int32(rows.Rows)}, 1)
	return columnsOf(&answer[0], rows.Rows, a.Output[0].Type)[0], failures
}

// remoteStates implements code.States. The worker holds them, and lends the module those that a batch touches.
type remoteStates struct {
	*unit
	// images has Width bytes for each group. If that is 0, encoded has the states, and total and widest are their sizes.
	images        []byte
	encoded       [][]byte
	total, widest int
	// working lists the groups of the call at hand, and bytes adds up their states.
	// numbers has, for each group, 1 more than its place in working, or 0.
	working, numbers []uint32
	bytes            int
}

func (s *remoteStates) Resize(groups int) {
	if groups < len(s.numbers) {
		s.images, s.encoded, s.numbers, s.total, s.widest = s.images[:0], nil, s.numbers[:0], 0, 0
	}
	more := groups - len(s.numbers)
	s.numbers, s.images = append(s.numbers, make([]uint32, more)...), append(s.images, make([]byte, more*s.Width)...)
	if s.Width == 0 {
		s.encoded = append(s.encoded, make([][]byte, more)...)
	}
}

func (s *remoteStates) Size() (total, widest int) {
	return len(s.images) + len(s.encoded)*int(unsafe.Sizeof(s.images)) + 4*len(s.numbers) + s.total, s.Width + s.widest
}

// number returns a group's place among the working states, which it joins.
func (s *remoteStates) number(group uint32) uint32 {
	if s.numbers[group] == 0 {
		s.join(group)
	}
	return s.numbers[group] - 1
}

func (s *remoteStates) join(group uint32) {
	s.working = append(s.working, group)
	if s.numbers[group], s.bytes = uint32(len(s.working)), s.bytes+s.Width; s.Width == 0 {
		s.bytes += len(s.encoded[group])
	}
}

// numberSome returns the places of as many of groups as one call takes.
func (s *remoteStates) numberSome(groups []uint32, arena *record.Arena) []uint32 {
	if s.Width == 0 {
		places := arena.Indexes(len(groups))
		for row, group := range groups {
			if places[row] = s.number(group); s.bytes > workingBytes {
				return places[:row+1]
			}
		}
		return places
	}
	// Whether a group is new is a coin toss, so this loop does not branch on it.
	groups = groups[:min(len(groups), 1+workingBytes/s.Width)]
	places, working, numbers := arena.Indexes(len(groups)), slices.Grow(s.working, len(groups))[:len(groups)], s.numbers
	var count uint32
	for row, group := range groups {
		number := numbers[group]
		isNew := (number - 1) >> 31
		working[count] = group
		count += isNew
		number |= count & -isNew
		numbers[group], places[row] = number, number-1
	}
	s.working = working[:count]
	return places
}

func (s *remoteStates) Add(call *code.Call, groups []uint32, arguments *record.Batch) {
	s.take(call, abi.Add, groups, arguments)
}

func (s *remoteStates) Merge(call *code.Call, groups []uint32, states *record.Column) {
	rows := abi.Of(len(groups), *states)
	s.take(call, abi.Merge, groups, &rows)
}

func (s *remoteStates) take(call *code.Call, verb abi.Verb, groups []uint32, rows *record.Batch) {
	from := 0
	defer func() {
		if call.At.Row >= 0 {
			call.At.Row += int32(from)
		}
	}()
	for mark := call.Arena.Mark(); from < len(groups); call.Arena.Release(mark) {
		places := s.numberSome(groups[from:], call.Arena)
		some := rows.Slice(from, from+len(places), call.Arena)
		s.keep(s.lend(call, verb, len(places), abi.OfValues(places), ownText(&some, call.Arena)))
		from += len(places)
	}
}

func (s *remoteStates) Fold(call *code.Call, into, from []uint32) {
	for mark := call.Arena.Mark(); len(from) > 0; call.Arena.Release(mark) {
		targets, sources := call.Arena.Indexes(len(from))[:0], call.Arena.Indexes(len(from))[:0]
		for ; len(from) > 0 && s.bytes <= workingBytes; into, from = into[1:], from[1:] {
			targets, sources = append(targets, s.number(into[0])), append(sources, s.number(from[0]))
		}
		s.keep(s.lend(call, abi.Fold, 0, abi.OfValues(targets), abi.OfValues(sources)))
	}
}

func (s *remoteStates) Export(call *code.Call, groups []uint32) record.Column {
	s.working = append(s.working, groups...)
	defer s.dismiss()
	if s.Width == 0 {
		return s.gather(call.Arena).Columns[0]
	}
	return columnsOf(s.lend(call, abi.Export, 0), len(groups), record.String)[0]
}

// gather returns the working states.
func (s *remoteStates) gather(arena *record.Arena) record.Batch {
	if width := s.Width; width > 0 {
		images, all := arena.Text(len(s.working)*width), s.images
		for place, group := range s.working {
			copyImage(images[place*width:], all[int(group)*width:], width)
		}
		return abi.OfBytes(images)
	}
	column := record.NewColumn(record.String, len(s.working), arena)
	column.Text = arena.Text(s.bytes)[:0]
	for row, group := range s.working {
		start := len(column.Text)
		column.Text = append(column.Text, s.encoded[group]...)
		column.Spans[row] = record.Span{Start: uint32(start), End: uint32(len(column.Text))}
	}
	column.Text = slices.Grow(column.Text, record.Padding)
	return abi.Of(len(s.working), column)
}

// copyImage spares a state of one word, as many are, a call that would take several times as long as the copy.
func copyImage(to, from []byte, width int) {
	const word = 8
	if width == word {
		*(*[word]byte)(to) = [word]byte(from)
	} else {
		copy(to, from[:width])
	}
}

// lend has the module work on the working states, with so many rows.
func (s *remoteStates) lend(call *code.Call, verb abi.Verb, rows int, more ...record.Batch) *record.Batch {
	batches := append([]record.Batch{s.gather(call.Arena)}, more...)
	request := abi.Message{Verb: verb, Groups: uint32(len(s.working)), Batches: batches}
	answer, _ := s.ask(call, &request, code.Progress{Row: int32(rows), Key: int32(max(rows, len(s.working)))}, 1)
	return &answer[0]
}

// keep replaces the working states.
func (s *remoteStates) keep(changed *record.Batch) {
	defer s.dismiss()
	if width := s.Width; width > 0 {
		images, all := columnsOf(changed, 1, record.String)[0].Text, s.images
		require(len(images) == len(s.working)*width)
		for place, group := range s.working {
			copyImage(all[int(group)*width:], images[place*width:], width)
		}
		return
	}
	states := &columnsOf(changed, len(s.working), record.String)[0]
	for row, group := range s.working {
		state := states.Bytes(row)
		s.total, s.widest = s.total+len(state)-len(s.encoded[group]), max(s.widest, len(state))
		s.encoded[group] = append(s.encoded[group][:0], state...)
	}
}

func (s *remoteStates) dismiss() {
	for _, group := range s.working {
		s.numbers[group] = 0
	}
	s.working, s.bytes = s.working[:0], 0
}
