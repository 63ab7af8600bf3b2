package dataplane

import (
	"context"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/dataplane/rejects"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport"
)

// bookVersion covers a group's part of a manifest, the pages of its book and the first keys of its state.
const bookVersion = 1

// bookState is a group's part of a manifest. The segments of its ledger are the pages of the book.
type bookState struct {
	Version    int             `json:"version"`
	Generation uint32          `json:"generation"`
	Ledger     statemgr.Ledger `json:"ledger"`
}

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
func (c *coordinator) draftBook(b *barrier, m *manifest) *groupCommit {
	members := c.members
	draft := &groupCommit{table: members.revision, absorbed: b.absorbed, lifts: c.release(b, m)}
	m.Group = &bookState{Version: bookVersion, Generation: members.book.Generation, Ledger: members.ledger}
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
		Blob: c.blobName("%d.members", number), Checkpoint: number,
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

// pasts reads the book. A nil state has no members.
func (s *bookState) pasts(ctx context.Context, store blob.Store) (map[uint64]member.Past, error) {
	var saved member.Saved
	if s == nil {
		return saved.Pasts(), nil
	}
	if s.Version != bookVersion {
		return nil, fmt.Errorf("the checkpoint's list of pipelines has version %d, and this tsalps reads %d; upgrade it",
			s.Version, bookVersion)
	}
	for _, page := range s.Ledger.Segments {
		data, err := loadBlob(ctx, store, page.Blob, page.Checksum)
		if err != nil {
			return nil, err
		}
		if err := saved.Read(data); err != nil {
			return nil, damage(page.Blob, err)
		}
	}
	return saved.Pasts(), nil
}

// MembersAt returns, by number, what the members of a group had done at one of its checkpoints.
func MembersAt(ctx context.Context, store blob.Store, checkpoint pipeline.Checkpoint) (map[uint64]pipeline.RecordCounts, error) {
	saved, err := loadManifest(ctx, store, checkpoint)
	if err != nil {
		return nil, err
	}
	pasts, err := saved.Group.pasts(ctx, store)
	counts := make(map[uint64]pipeline.RecordCounts, len(pasts))
	for number, past := range pasts {
		counts[number] = past.Records
	}
	return counts, err
}
