package transport

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline"
)

// What is asked about the members of a group. All are idempotent.
const (
	// ReadTable is asked of the servers by a group's lead. It returns the next page of changes.
	ReadTable Call[TableCursor, TablePage] = "server.table"
	// Refresh has a group's lead read the changes that it lacks. It returns the revision in force, once they are or after a second.
	Refresh Call[Job, uint64] = "worker.refresh"
	// Merge returns at once. The worker, which leads both groups, has the older take in the younger.
	Merge Call[Merger, Empty] = "worker.merge"
)

// Table is the members of a group, or the changes to them since an earlier revision.
type Table struct {
	// Revision rises with every change.
	Revision uint64
	// Members holds those that are new or changed, each once. Removed has the numbers of those that are gone.
	Members []Member
	Removed []uint64
}

// Member is one pipeline of a group, as its job needs it.
type Member struct {
	// Number is never that of another member, of any group. An edit keeps it.
	Number uint64
	// Revision counts its definitions, and Starts how often the user has started it again.
	Revision, Starts uint64
	Definition       pipeline.Definition
	Stopped          bool
	// LiftTo, unless empty, is the id under which it is to leave the group at the next checkpoint.
	LiftTo string
}

// TableCursor asks for the changes after a revision, or with 0 for the whole table.
type TableCursor struct {
	Job
	After uint64
}

// TablePage is some changes, in their order. Its Revision is the cursor for the next.
type TablePage struct {
	Table
	More bool
	// Stale says that the attempt is not the group's current one, or runs a source that the members no longer read.
	Stale bool
}

// Merger names two groups of one source.
type Merger struct{ Older, Younger Job }

// JoinTables returns the table that pages, at least one, amount to. A member that changed meanwhile is in two of them.
func JoinTables(pages []Table) Table {
	joined, seen := Table{Revision: pages[len(pages)-1].Revision}, map[uint64]bool{}
	for _, page := range slices.Backward(pages) {
		for _, number := range page.Removed {
			seen[number], joined.Removed = true, append(joined.Removed, number)
		}
		for _, member := range slices.Backward(page.Members) {
			if !seen[member.Number] {
				seen[member.Number], joined.Members = true, append(joined.Members, member)
			}
		}
	}
	slices.Reverse(joined.Members)
	texts := map[string]string{} // Each has come with a copy of a text that many may share.
	for i := range joined.Members {
		text := &joined.Members[i].Definition.Text
		if texts[*text] == "" {
			texts[*text] = *text
		}
		*text = texts[*text]
	}
	return joined
}
