package dataplane

import (
	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/dataplane/rejects"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/transport"
)

// groupCommit is what a group's checkpoint has besides.
type groupCommit struct {
	// page is nil if the book has not changed.
	page  *member.Page
	whole statemgr.Range
	lifts []*lift
	// table is the revision in force at the cut, and absorbed the group that was taken in just before.
	table    uint64
	absorbed transport.Job
}

// draftBook adds to a manifest what the book has at a cut, and lets go of the members that leave with it.
func (c *coordinator) draftBook(b *barrier, m *checkpoint.Manifest) *groupCommit {
	members := c.members
	draft := &groupCommit{table: members.revision, absorbed: b.absorbed, lifts: c.release(b, m)}
	m.Group = &checkpoint.Book{Version: checkpoint.BookVersion, Generation: members.book.Generation, Ledger: members.ledger}
	members.clocks.with(func(*member.Dials) {
		if all, changed := members.book.Lines(); changed > 0 || len(b.whole) > 0 || members.renumbered {
			draft.whole = members.ledger.Choose(all, changed, members.renumbered)
			draft.page, members.renumbered = members.book.Page(draft.whole), false
		}
	})
	return draft
}

// saveBook puts the page in the store, and enters it in the manifest.
func (c *commit) saveBook(number uint64) error {
	if c.book == nil || c.book.page == nil {
		return nil
	}
	data, err := c.book.page.Encode()
	if err != nil {
		return err
	}
	page := statemgr.Segment{
		Blob: checkpoint.BlobName(c.id, "%d.members", number), Checkpoint: number,
		Rows: c.book.page.Len(), Bytes: len(data), Checksum: xxh3.Hash(data),
	}
	c.book.page, c.manifest.Group.Ledger = nil, c.manifest.Group.Ledger.With(number, c.book.whole, []statemgr.Segment{page})
	return c.insist(func() error { return c.store.Put(c.running, page.Blob, data) })
}

// commitGroup makes a group's checkpoint count, together with the first checkpoints of the members that leave.
func (c *commit) commitGroup(pointer pipeline.Checkpoint) (stale bool, err error) {
	commitment := transport.Commitment{Job: c.id, Checkpoint: pointer, Table: c.book.table, Absorbed: c.book.absorbed}
	if stored, is := c.rejects().sink.output.(*rejects.Stored); is {
		commitment.RejectPieces = stored.Pieces()
	}
	if commitment.Lifted, err = c.saveLifted(); err != nil {
		return false, err
	}
	err = c.insist(func() (err error) {
		stale, err = c.checkpoints.CommitGroup(c.running, commitment)
		return err
	})
	return stale, err
}
