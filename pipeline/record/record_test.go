package record

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestTicketsTileTheirLaneHoweverBatchesAreCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var arena Arena
	var cut func(ticket Ticket, depth int) []Ticket
	cut = func(ticket Ticket, depth int) (tickets []Ticket) {
		if depth == 0 {
			return []Ticket{ticket}
		}
		batch := Batch{Rows: random.IntN(50), Ticket: ticket}
		for piece := range batch.Pieces(func() int { return 1 + random.IntN(20) }, &arena) {
			tickets = append(tickets, cut(piece.Ticket, depth-1)...)
		}
		return tickets
	}
	// These chunks straddle the point where positions wrap around.
	const first = math.MaxUint64/chunkWidth - 10
	next := ChunkTicket(0, first).Start
	for chunk := range uint64(20) {
		for _, ticket := range cut(ChunkTicket(0, first+chunk), 3) {
			if ticket.Start != next || ticket.Width == 0 {
				t.Fatalf("chunk %d: %+v does not follow %d", chunk, ticket, next)
			}
			next = ticket.End()
		}
	}
}

func TestACloneOutlivesItsOriginalAndKeepsItsLines(t *testing.T) {
	var arena, own Arena
	lines := []string{"skipped", "a", "skipped", strings.Repeat("long ", 9), "skipped"}
	origin := Origin{Name: "in", FirstLine: 10, Text: arena.Text(100)[:0]}
	for _, line := range lines {
		origin.Lines = append(origin.Lines, Span{uint32(len(origin.Text)), uint32(len(origin.Text) + len(line))})
		origin.Text = append(origin.Text, line...)
	}
	whole := Batch{
		Rows: len(lines), Origin: origin, Lines: []uint32{0, 1, 2, 3, 4},
		Columns: []Column{{Type: String, Spans: origin.Lines, Text: origin.Text}, {}},
	}
	rows := []uint32{1, 3, 3}
	taken := whole.Take(rows, &arena)
	clone := taken.Clone(&own)
	clear(origin.Text)

	for i, row := range rows {
		line := int(clone.Lines[i])
		if string(clone.Columns[0].Bytes(i)) != lines[row] || string(clone.Origin.Line(line)) != lines[row] ||
			clone.Origin.FirstLine+int64(line) != 10+int64(row) {
			t.Errorf("row %d is %q, from %q", i, clone.Columns[0].Bytes(i), clone.Origin.Line(line))
		}
	}
	if strings.Contains(string(clone.Origin.Text), "skipped") || clone.Columns[1].Type != 0 {
		t.Errorf("the clone holds more than it needs: %+v", clone)
	}
}

func TestClonesShareOneCopyOfSharedLines(t *testing.T) {
	var arena Arena
	text := []byte("one two three")
	whole := Batch{Rows: 3, Lines: []uint32{1, 1, 2}}
	whole.Origin = Origin{FirstLine: 7, Lines: []Span{{0, 3}, {4, 7}, {8, 13}}, Text: text}
	whole.ShareLines(&arena)
	clear(text)
	for row, want := range []string{"8 two", "8 two", "9 three"} {
		piece := whole.Slice(row, row+1, &arena)
		origin := piece.Clone(&arena).Origin
		if got := fmt.Sprintf("%d %s", origin.FirstLine, origin.Line(0)); got != want || &origin.Text[0] != &whole.Origin.Text[0] {
			t.Errorf("row %d is from %q, or from a copy of its own", row, got)
		}
	}
}

func TestSplitKeepsOrderWithinEachBucket(t *testing.T) {
	var arena Arena
	batch := Batch{Rows: 5, Columns: []Column{{Type: Int, Ints: []int64{10, 11, 12, 13, 14}}}}
	got := make([][]int64, 4)
	for bucket, part := range batch.Split([]uint16{3, 0, 3, 0, 2}, len(got), &arena) {
		got[bucket] = slices.Clone(part.Columns[0].Ints)
	}
	if want := [][]int64{{11, 13}, nil, {14}, {10, 12}}; !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}
