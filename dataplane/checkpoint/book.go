package checkpoint

import (
	"context"
	"fmt"

	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// BookVersion covers a group's part of a manifest, the pages of its book and the first keys of its state.
const BookVersion = 1

// Book is a group's part of a manifest. The segments of its ledger are the pages of its member.Book.
type Book struct {
	Version    int             `json:"version"`
	Generation uint32          `json:"generation"`
	Ledger     statemgr.Ledger `json:"ledger"`
}

// Pasts reads the book. A nil one has no members.
func (b *Book) Pasts(ctx context.Context, store blob.Store) (map[uint64]member.Past, error) {
	var saved member.Saved
	if b == nil {
		return saved.Pasts(), nil
	}
	if b.Version != BookVersion {
		return nil, fmt.Errorf("the checkpoint's list of pipelines has version %d, and this tsalps reads %d; upgrade it",
			b.Version, BookVersion)
	}
	for _, page := range b.Ledger.Segments {
		data, err := LoadSegment(ctx, store, page)
		if err != nil {
			return nil, err
		}
		if err := saved.Read(data); err != nil {
			return nil, Damage(page.Blob, err)
		}
	}
	return saved.Pasts(), nil
}

// MembersAt returns, by number, what the members of a group had done at one of its checkpoints.
func MembersAt(ctx context.Context, store blob.Store, at pipeline.Checkpoint) (map[uint64]pipeline.RecordCounts, error) {
	saved, err := Load(ctx, store, at)
	if err != nil {
		return nil, err
	}
	pasts, err := saved.Group.Pasts(ctx, store)
	counts := make(map[uint64]pipeline.RecordCounts, len(pasts))
	for number, past := range pasts {
		counts[number] = past.Records
	}
	return counts, err
}
