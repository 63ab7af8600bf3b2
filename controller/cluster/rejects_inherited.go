package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// A job stores its rejects as JOB/rejects-NUMBER.jsonl. A group that is purged leaves them to the jobs
// of the pipelines that have been in it, as HEIR/from-GROUP-rejects-NUMBER.jsonl.
const piecePrefix, inheritedPrefix = "rejects-", "from-"

func inheritedFrom(group string) string { return inheritedPrefix + group + "-" }

// sharedPieces returns the names of the blobs with the rejects from a pipeline's stays, the oldest first. job is its present one.
func sharedPieces(ctx context.Context, blobs blob.Store, stays []raftstore.Stay, job string) (pieces []string, err error) {
	for i, stay := range stays {
		prefixes := []string{stay.Group + "/" + piecePrefix}
		for _, heir := range append(slices.Clone(stays[i+1:]), raftstore.Stay{Group: job}) {
			prefixes = append(prefixes, heir.Group+"/"+inheritedFrom(stay.Group)+piecePrefix)
		}
		// A piece is copied before it is deleted, so this order misses none, and its last place is where it stays.
		found := map[int]string{}
		for _, prefix := range slices.Compact(prefixes) {
			names, err := blobs.List(ctx, prefix)
			if err != nil {
				return nil, err
			}
			for _, name := range names {
				var number int
				if _, err := fmt.Sscanf(name[len(prefix):], "%d.jsonl", &number); err == nil && number >= stay.From && number < stay.Until {
					found[number] = name
				}
			}
		}
		for _, number := range slices.Sorted(maps.Keys(found)) {
			pieces = append(pieces, found[number])
		}
	}
	return pieces, nil
}

// handDownRejects copies the rejects that a group has, or has been left, to the jobs that still need them.
func (r *reconciler) handDownRejects(blobs blob.Store) error {
	own, listingOwn := blobs.List(r.term, r.id+"/"+piecePrefix)
	left, listingLeft := blobs.List(r.term, r.id+"/"+inheritedPrefix)
	if err := errors.Join(listingOwn, listingLeft); err != nil || len(own)+len(left) == 0 {
		return err
	}
	heirs := r.heirs()
	if len(heirs) == 0 {
		return nil
	}
	for i, name := range slices.Concat(own, left) {
		inherited := strings.TrimPrefix(name, r.id+"/")
		if i < len(own) {
			inherited = inheritedFrom(r.id) + inherited
		}
		lines, err := blobs.Get(r.term, name, nil)
		for heir := 0; err == nil && heir < len(heirs); heir++ {
			err = blobs.Put(r.term, heirs[heir]+"/"+inherited, lines)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// heirs returns the ids of the other jobs that run a pipeline which has stayed in this one.
func (r *reconciler) heirs() []string {
	stayed := func(stay raftstore.Stay) bool { return stay.Group == r.id }
	groups := map[string]bool{}
	for member := range r.store.Members("") { // These come first, so that one which is lifted out meanwhile is not missed.
		if slices.ContainsFunc(member.Stays, stayed) {
			groups[member.Group] = true
		}
	}
	var ids []string
	for name, record := range r.store.Export().Pipelines {
		kept := record.ID != r.id && record.Wanted != raftstore.WantDeleted && !record.Discarded
		if kept && (groups[name] || slices.ContainsFunc(record.Stays, stayed)) {
			ids = append(ids, record.ID)
		}
	}
	return ids
}
