// Package rejects finds a pipeline's rejected records in the checkpoint store, through the groups that it has been in.
package rejects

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

// HandDown copies the rejects that a group has, or has been left, to the jobs that still need them.
func HandDown(ctx context.Context, store *raftstore.Store, blobs blob.Store, id string) error {
	own, listingOwn := blobs.List(ctx, id+"/"+piecePrefix)
	left, listingLeft := blobs.List(ctx, id+"/"+inheritedPrefix)
	if err := errors.Join(listingOwn, listingLeft); err != nil || len(own)+len(left) == 0 {
		return err
	}
	heirs := heirsOf(store, id)
	if len(heirs) == 0 {
		return nil
	}
	for i, name := range slices.Concat(own, left) {
		inherited := strings.TrimPrefix(name, id+"/")
		if i < len(own) {
			inherited = inheritedFrom(id) + inherited
		}
		lines, err := blobs.Get(ctx, name, nil)
		for heir := 0; err == nil && heir < len(heirs); heir++ {
			err = blobs.Put(ctx, heirs[heir]+"/"+inherited, lines)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// heirsOf returns the ids of the other jobs that run a pipeline which has stayed in the group with an id.
func heirsOf(store *raftstore.Store, id string) []string {
	stayed := func(stay raftstore.Stay) bool { return stay.Group == id }
	groups := map[string]bool{}
	for member := range store.Members("") { // These come first, so that one which is lifted out meanwhile is not missed.
		if slices.ContainsFunc(member.Stays, stayed) {
			groups[member.Group] = true
		}
	}
	var ids []string
	for name, record := range store.Export().Pipelines {
		kept := record.ID != id && record.Wanted != raftstore.WantDeleted && !record.Discarded
		if kept && (groups[name] || slices.ContainsFunc(record.Stays, stayed)) {
			ids = append(ids, record.ID)
		}
	}
	return ids
}
