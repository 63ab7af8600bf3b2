package statemgr

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline/record"
)

// A segment is a run of blocks, each a kind and then a batch of partials.
const (
	// blockAdded holds what a task received since the checkpoint before.
	blockAdded byte = iota + 1
	// blockWhole holds the whole state of some shards, and replaces all that was saved of them.
	blockWhole
	// blockUnwritten names the groups that have changed since they were last written.
	blockUnwritten
)

// Block is a piece of a segment. It never changes, and any goroutine may join it.
type Block struct {
	kind byte
	rows int
	// data is nil if the block is on disk.
	data []byte
	stored
	// source is set if what is on disk is not the block, but a page that it is to be made from.
	source *blockSource
}

type blockSource struct {
	page
	kind byte
	form *Form
}

// blockOf returns a block of the rows that a page has now. It reads nothing, so a cut of spilled state makes no pause.
func blockOf(p *page, kind byte, form *Form) Block {
	source := &blockSource{*p, kind, form}
	source.gone = slices.Clone(p.gone)
	p.file.holds.Add(1)
	return Block{kind: kind, rows: int(p.live), stored: p.stored, source: source}
}

// Release frees a block that has been saved, or is not going to be.
func (b *Block) Release() {
	if b.file != nil {
		b.file.release()
	}
	*b = Block{}
}

// Join returns a segment of the first blocks, which ends once it has so many bytes, and the blocks that are left.
// The segment takes the place of what buffer holds.
func Join(buffer []byte, blocks []Block, bytes int) (segment []byte, rows int, rest []Block, err error) {
	size := 0
	for rest = blocks; len(rest) > 0 && size < bytes; rest = rest[1:] {
		size += len(rest[0].data) + int(rest[0].size)
	}
	var arena record.Arena
	segment = slices.Grow(buffer[:0], size)
	for _, block := range blocks[:len(blocks)-len(rest)] {
		switch rows += block.rows; {
		case block.source != nil:
			segment, err = block.source.appendTo(segment, &arena)
		case block.file != nil:
			segment, err = block.file.Read(block.number, segment)
		default:
			segment = append(segment, block.data...)
		}
		if err != nil {
			block.file.tenant.account.check(err)
			return nil, 0, blocks, err
		}
	}
	return segment, rows, rest, nil
}

func (s *blockSource) appendTo(segment []byte, arena *record.Arena) ([]byte, error) {
	defer arena.Reset()
	value, err := s.file.Read(s.number, arena.Text(int(s.size))[:0])
	if err != nil {
		return nil, err
	}
	if s.kind == blockWhole && s.gone == nil {
		return append(append(segment, s.kind), s.batch(value)...), nil
	}
	rows := s.find(value, choice{span: s.span, all: true}, arena)
	if s.kind == blockUnwritten {
		rows = slices.DeleteFunc(rows, func(row uint32) bool { return s.dueAt(value, row) != unwrittenDue })
	}
	partials, err := s.decode(value, rows, arena)
	if err != nil {
		return nil, err
	}
	if s.kind == blockUnwritten {
		if s.form.holdsEntries(partials.Columns) {
			return segment, nil
		}
		partials = s.form.blank(&partials, arena)
	}
	partials = partials.Clone(arena)
	return partials.Encode(append(segment, s.kind)), nil
}

// WholeBlock is for state that no Store holds. It counts if its checkpoint saves AllShards.
func WholeBlock(partials *record.Batch) Block {
	return Block{kind: blockWhole, data: partials.Encode([]byte{blockWhole}), rows: partials.Rows}
}
