package format

import (
	"bytes"
	"encoding/base64"
	"fmt"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// avroChunk is the work of one call of Decode. The lines of its origin are datums.
type avroChunk struct {
	*avroPlan
	rowSet
	avroWalker
	// values holds so many slots for each row.
	values  []record.Span
	slots   int
	scratch *scratch
}

// begin makes room for a row for each line of the origin.
func (c *avroChunk) begin() {
	c.bytes, c.data = c.origin.Text, newPadded(c.origin.Text)
	c.values = c.arena.Spans(len(c.origin.Lines) * c.slots)
}

// walkDatum returns where a datum ends, or invalid. It is the next row if its line is then added.
func (c *avroChunk) walkDatum(at int) int {
	c.found = c.values[len(c.lines)*c.slots:][:c.slots]
	clear(c.found)
	return c.walk(at, c.steps)
}

func (c *avroChunk) walkDatums() {
	c.begin()
	for line, span := range c.origin.Lines {
		c.end, c.fuel = int(span.End), valuesPerByte*span.Len()+spareValues
		switch {
		case c.err != nil:
			c.failLine(line, c.err.Error())
		case c.walkDatum(int(span.Start)) != c.end:
			c.failLine(line, "the record does not match its Avro schema")
		default:
			c.lines = append(c.lines, uint32(line))
		}
	}
}

// unspell turns lines of base64 back into datums.
func (c *avroChunk) unspell() {
	datums := c.arena.Text(len(c.origin.Text))[:0]
	for line := range c.origin.Lines {
		start := len(datums)
		datums, _ = base64.StdEncoding.AppendDecode(datums, c.origin.Line(line)) // The framer spelled it.
		c.origin.Lines[line] = record.Span{Start: uint32(start), End: uint32(len(datums))}
	}
	c.origin.Text = datums
}

// unpackedBlock is where the datums of a block lie or, if it has an error, its bytes as they were read.
type unpackedBlock struct {
	// count is what the block claims, unless that cannot be.
	claimed, count int
	start, end     int
	err            error
}

// unpack makes the origin the datums of its blocks, with a line for each.
func (c *avroChunk) unpack() []unpackedBlock {
	blocks, packed, count := c.scratch.blocks[:0], c.origin.Text, 0
	plain := bytes.NewBuffer(c.scratch.text[:0])
	for at := 0; at < len(packed); {
		block, _ := cutAvroBlock(packed[at:], c.head.sync) // The framer has found it whole.
		start := at + block.dataAt
		next := unpackedBlock{claimed: block.count, count: block.count, start: start, end: start + len(block.data)}
		if c.head.codec != pipeline.NullCodec {
			next.start = plain.Len()
			if next.err = c.scratch.decompress(c.head.codec, plain, block.data); next.err != nil {
				plain.Truncate(next.start)
				plain.Write(block.data)
			}
			next.end = plain.Len()
		}
		if next.count > next.end-next.start+spareValues { // It gets no memory for records that it cannot hold.
			next.count = 1
		}
		blocks, count, at = append(blocks, next), count+next.count, at+block.size
	}
	if c.head.codec != pipeline.NullCodec {
		c.origin.Text = c.arena.Text(plain.Len())
		copy(c.origin.Text, plain.Bytes())
	}
	c.scratch.blocks, c.scratch.text = blocks, plain.Bytes()
	c.origin.Lines, c.lines = c.arena.Spans(count), c.arena.Indexes(count)[:0]
	return blocks
}

// walkBlocks fails a damaged block whole, as its first line, since nothing tells where the damage starts.
func (c *avroChunk) walkBlocks(blocks []unpackedBlock) {
	c.begin()
	first := 0
	for _, block := range blocks {
		lines, rows, at := c.origin.Lines[first:first+block.count], len(c.lines), block.start
		c.end, c.fuel = block.end, valuesPerByte*(block.end-block.start)+spareValues
		for i := 0; i < len(lines) && at != invalid && block.err == nil; i++ {
			lines[i].Start = uint32(at)
			at = c.walkDatum(at)
			lines[i].End, c.lines = uint32(at), append(c.lines, uint32(first+i))
		}
		if len(lines) > 0 && (block.err != nil || at != block.end || block.count != block.claimed) {
			c.lines = c.lines[:rows]
			for i := range lines {
				lines[i] = record.Span{Start: uint32(block.end), End: uint32(block.end)}
			}
			lines[0].Start = uint32(block.start)
			c.failLine(first, damagedBlockReason(block.claimed, block.err))
		}
		first += block.count
	}
}

func damagedBlockReason(count int, err error) string {
	if err == nil {
		return fmt.Sprintf("the Avro block of %d records that starts here is damaged, nests over %d deep, "+
			"or has over %d values for each byte", count, maxDepth, valuesPerByte)
	}
	return fmt.Sprintf("the Avro block of %d records that starts here cannot be unpacked: %v", count, err)
}
