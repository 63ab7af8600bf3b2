package dataplane

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/dataplane/match"
	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/dataplane/rejects"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// owning is a task as the steps of members see it. The first column of each row says whose it is.
type owning struct{ *task }

// Reject implements step.Context.
func (o owning) Reject(by *pipeline.Step, schema record.Schema, batch *record.Batch, failures []record.Failure) {
	o.runner.reject(by, schema, batch, failures, false)
}

// RejectLate implements step.Context.
func (o owning) RejectLate(by *pipeline.Step, schema record.Schema, batch *record.Batch, failures []record.Failure) {
	o.runner.reject(by, schema, batch, failures, true)
}

// reject counts rows against their owners, and stores them under those names.
func (r *runner) reject(by *pipeline.Step, schema record.Schema, batch *record.Batch, failures []record.Failure, late bool) {
	if len(failures) == 0 {
		return
	}
	owners, kept := member.OwnersOf(batch), []record.Failure(nil)
	for _, failure := range failures {
		count := r.tally.Member(owners[failure.Row])
		if count.Rejected++; late {
			count.Late++
		}
		if r.table.At(owners[failure.Row]).Keeps() {
			kept = append(kept, failure)
		}
	}
	rejectOf := rejects.OfRows(by, schema[1:], new(member.WithoutOwners(batch)), kept, r.task.arena)
	r.task.reject(len(kept), late, func(i int) rejects.Reject {
		reject, owner := rejectOf(i), owners[kept[i].Row]
		m := r.table.At(owner)
		place := m.Shape.PlaceOf(by)
		if use := r.table.UseOf(owner); use != nil {
			// One operator takes the turns of all shapes that have its kind, and only a row's key tells its step.
			place = use.Place
		}
		reject.Pipeline, reject.Step = m.Name, m.StepNames[place]
		return reject
	})
}

// Reject takes the rows that a leading step cannot use, which are stored once for all members that share it.
func (m matching) Reject(to match.Audience, by *pipeline.Step, batch *record.Batch, failures []record.Failure) {
	var keeper *member.Member
	for slot := range to.Slots() {
		if m.tally.Member(int64(slot)).Rejected += int64(len(failures)); m.table.At(int64(slot)).Keeps() {
			keeper = m.table.At(int64(slot))
		}
	}
	if keeper == nil {
		return
	}
	rejectOf := rejects.OfRows(by, nil, batch, failures, m.task.arena)
	m.task.reject(len(failures), false, func(i int) rejects.Reject {
		reject := rejectOf(i)
		if reject.Shared = to.Mark; to.Members == 1 {
			reject.Shared, reject.Pipeline, reject.Step = "", keeper.Name, keeper.StepNames[to.Place]
		}
		return reject
	})
}

// rejectUndecoded stores each line that some readings could not decode once for each reason.
func (r *runner) rejectUndecoded() {
	type undecoded struct {
		record.Failure
		by *decoding
	}
	var all []undecoded
	for _, d := range r.chunk.decodings {
		for i, failure := range d.failures {
			if d.kept[i] {
				all = append(all, undecoded{failure, d})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b undecoded) int { return cmp.Or(a.Row-b.Row, cmp.Compare(a.Reason, b.Reason)) })
	var made []rejects.Reject
	for i, each := range all {
		mark := member.MarkOf(each.by.reading.Decoding)
		if i > 0 && each.Failure == all[i-1].Failure {
			made[len(made)-1].Shared += " " + mark
			continue
		}
		made = append(made, rejects.OfLine(r.task.stage.head(), each.Reason, &each.by.batch.Origin, each.Row))
		made[len(made)-1].Shared = mark
	}
	r.task.reject(len(made), false, func(i int) rejects.Reject { return made[i] })
}

// countUnreadable counts what the reader has rejected against all that would have heard it.
func (r *runner) countUnreadable(m *mail.Message) {
	var (
		reject rejects.Reject
		feeds  []*member.Feed
	)
	if _ = json.NewDecoder(bytes.NewReader(m.Batch.Origin.Text)).Decode(&reject); reject.Message != nil { // It was encoded here.
		feeds = slices.Concat(r.table.Topics.AppendMatches(nil, []byte(reject.Message.Topic))...)
	}
	for _, reading := range r.table.Readings {
		if reading.Whole != nil {
			feeds = append(feeds, reading.Whole)
		}
	}
	for _, feed := range feeds {
		r.tally.Feed(feed).Add(pipeline.RecordCounts{Read: m.Unread, Rejected: m.Records})
	}
}

// refused counts a row that its destination has turned away as rejected and not written, and reports whether to store it.
func (r *runner) refused(refusal *connector.Refusal, reject *rejects.Reject) (keep bool) {
	m := r.table.Numbered(refusal.Member)
	if m == nil {
		return false
	}
	r.tally.Member(int64(m.Slot)).Add(pipeline.RecordCounts{Written: -1, Rejected: 1})
	if reject.Pipeline = m.Name; refusal.Write < len(m.Shape.Writes) {
		reject.Step = m.StepNames[m.Shape.PlaceOf(m.Shape.Writes[refusal.Write])]
	}
	return m.Keeps()
}
