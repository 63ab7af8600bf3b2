package dataplane

import (
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// groupChunk is the chunk that a group's task has at hand.
type groupChunk struct {
	*mail.Message
	// decodings has one for each reading that the chunk concerns, and current is that which is being matched.
	decodings []*decoding
	current   *decoding
	// topics has that of each line, if members differ in which they hear.
	topics record.Column
	// audiences has, by line, whom the messages are for that are not for all on their topic.
	audiences map[uint32]connector.Audience
	// hits pairs the slot of a feed with each line that it hears, in order.
	hits   []uint64
	feeds  [][]*member.Feed
	stamps chunkStamps
}

// decoding is a chunk as one reading makes it out.
type decoding struct {
	reading  *member.Reading
	batch    record.Batch
	failures []record.Failure
	// rows has each line's row, or noRow. kept says which failures some member wants stored.
	rows []uint32
	kept []bool
}

const noRow = ^uint32(0)

// decode is the task's, for a group: it decodes a chunk once for each reading, and runs the members that its records match.
func (r *runner) decode(m *mail.Message) {
	t, in := r.task, &r.chunk
	*in = groupChunk{Message: m, decodings: in.decodings[:0], hits: in.hits[:0], feeds: in.feeds, stamps: in.stamps.emptied()}
	defer func() { clear(in.decodings) }()
	r.parcel.arrival, r.parcel.ticket = m.Batch.Arrival, m.Batch.Ticket
	read := m.Records
	if t.stage.read.Subscription() != nil {
		r.countTopics()
	} else {
		for _, reading := range r.table.Readings {
			read = r.countWhole(r.decodingOf(reading))
		}
	}
	t.read += read
	t.part.meter.read.Add(read)
	if !r.stamp() {
		return
	}
	r.rejectUndecoded()
	for _, in.current = range in.decodings {
		r.match(in.current)
	}
	r.post(true)
}

func (r *runner) decodingOf(reading *member.Reading) *decoding {
	in, arena := &r.chunk, r.task.arena
	if at := slices.IndexFunc(in.decodings, func(d *decoding) bool { return d.reading == reading }); at >= 0 {
		return in.decodings[at]
	}
	d := &decoding{reading: reading}
	d.batch, d.failures = r.task.decodeAs(reading.Read, reading.Decoder, in.Message)
	d.rows, d.kept = arena.Indexes(len(d.batch.Origin.Lines)), make([]bool, len(d.failures))
	for line := range d.rows {
		d.rows[line] = noRow
	}
	for row, line := range d.batch.Lines {
		d.rows[line] = uint32(row)
	}
	in.decodings = append(in.decodings, d)
	return d
}

// countWhole counts a chunk for the members that hear all of it, and returns its records.
func (r *runner) countWhole(d *decoding) int64 {
	read, count := int64(d.batch.Rows+len(d.failures)), r.tally.Feed(d.reading.Whole)
	count.Read, count.Rejected = count.Read+read, count.Rejected+int64(len(d.failures))
	for i := range d.kept {
		d.kept[i] = d.reading.Whole.Keepers > 0
	}
	return read
}

// countTopics counts each message for the feeds that hear it, and lists its time for their clocks.
func (r *runner) countTopics() {
	in, arena := &r.chunk, r.task.arena
	r.findFeeds()
	for slot, lines := range member.RunsOf(in.hits, arena) {
		feed := r.table.Feed(slot)
		d, rows := r.decodingOf(feed.Reading), arena.Indexes(len(lines))[:0]
		for _, line := range lines {
			counts := pipeline.RecordCounts{Read: 1}
			if row := d.rows[line]; row != noRow {
				rows = append(rows, row)
			} else {
				failure, _ := slices.BinarySearchFunc(d.failures, int(line), func(f record.Failure, line int) int { return f.Row - line })
				counts.Rejected, d.kept[failure] = 1, d.kept[failure] || feed.Keepers > 0
			}
			r.countMessage(feed, in.audiences[line], counts)
		}
		for _, clock := range feed.Clocks {
			in.stamps.add(clock, &d.batch, rows)
		}
	}
}

// findFeeds pairs each message with the feeds that hear its topic.
func (r *runner) findFeeds() {
	in, arena := &r.chunk, r.task.arena
	in.topics = record.Column{
		Type: record.String, Spans: arena.Spans(int(in.Records))[:0], Text: arena.Text(len(in.Batch.Origin.Text))[:0],
	}
	for message := range connector.Messages(in.Batch.Origin.Text) {
		line, start := uint32(len(in.topics.Spans)), uint32(len(in.topics.Text))
		in.topics.Text = append(in.topics.Text, message.Address...)
		in.topics.Spans = append(in.topics.Spans, record.Span{Start: start, End: uint32(len(in.topics.Text))})
		if len(message.Key) > 0 {
			if in.audiences == nil {
				in.audiences = map[uint32]connector.Audience{}
			}
			in.audiences[line] = connector.Audience(message.Key)
		}
		in.feeds = r.table.Topics.AppendMatches(in.feeds[:0], message.Address)
		for _, feeds := range in.feeds {
			for _, feed := range feeds {
				in.hits = append(in.hits, uint64(feed.Slot)<<32|uint64(line))
			}
		}
	}
}

// countMessage counts one for a feed or, if it is a retained one for those who have just joined, for these alone.
func (r *runner) countMessage(feed *member.Feed, audience connector.Audience, counts pipeline.RecordCounts) {
	if audience == "" {
		r.tally.Feed(feed).Add(counts)
		return
	}
	for number := range audience.All() {
		if m := r.table.Numbered(number); m != nil && m.Feed == feed {
			r.tally.Member(int64(m.Slot)).Add(counts)
		}
	}
}

func (r *runner) match(d *decoding) {
	in, arena := &r.chunk, r.task.arena
	defer arena.Release(arena.Mark())
	if r.matchers[d.reading] == nil {
		r.matchers[d.reading] = d.reading.Index.NewMatcher(matching{r})
	}
	d.batch.Records = recordNumbers(&d.batch, in.FirstRecord, arena)
	r.preview(d)
	var topics *record.Column
	if in.topics.Type != 0 {
		topics = new(in.topics.Take(d.batch.Lines, arena))
	}
	r.matchers[d.reading].Match(&d.batch, topics)
}

// matching is a runner as a matcher sees it.
type matching struct{ *runner }

func (m matching) Arena() *record.Arena { return m.task.arena }

// Spent charges the time of the leading steps.
func (m matching) Spent(slots []int64, elapsed time.Duration) { m.tally.Charge(slots, elapsed) }

// Deliver takes the rows that have come through the leading steps of their members.
func (m matching) Deliver(shape *pipeline.Shape, at *pipeline.Step, place int, batch *record.Batch) {
	p, input := m.programOf(shape), m.addressed(batch)
	input.Literals = m.table.Literals
	m.charging(member.OwnersOf(&input), func() {
		if p.shape.Needs.Input[at][at.Side(place)].Times {
			m.date(p.shape, &input)
		}
		p.enter(at, place)(&input)
	})
}

// addressed leaves out the rows of messages that are not for their members.
func (r *runner) addressed(batch *record.Batch) record.Batch {
	if r.chunk.audiences == nil {
		return *batch
	}
	rows := r.task.arena.Indexes(batch.Rows)[:0]
	for row, slot := range member.OwnersOf(batch) {
		if audience := r.chunk.audiences[batch.Lines[row]]; audience == "" || audience.Has(r.table.Numbers[slot]) {
			rows = append(rows, uint32(row))
		}
	}
	return batch.Take(rows, r.task.arena)
}
