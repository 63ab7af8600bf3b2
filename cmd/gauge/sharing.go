package gauge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline/plural"
)

// notableMembers is how many of a group's sick members, and of its heavy ones, are named.
const notableMembers = 10

// Census sums up the members of a group.
func Census(m *view.Membership) string {
	parts := []string{plural.Count(m.Count, "pipeline")}
	if m.Shapes > 0 {
		parts[0] += " of " + plural.Count(m.Shapes, "shape")
	}
	for _, some := range []struct {
		count int
		state string
	}{{m.Failed, "failed"}, {m.Troubled, "in trouble"}, {m.Stopped, "stopped"}} {
		if some.count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", some.count, some.state))
		}
	}
	return strings.Join(parts, ", ")
}

// Holdings adds the rows on a pipeline's labels, on what it shares and on its state.
func Holdings(table *display.Table, status *view.Status) {
	var labels []string
	for _, key := range slices.Sorted(maps.Keys(status.Labels)) {
		labels = append(labels, key+"="+status.Labels[key])
	}
	if len(labels) > 0 {
		table.Add("labels", strings.Join(labels, ","))
	}
	switch sharing := status.Sharing; {
	case status.Members != nil:
		members(table, status.Members)
	case sharing != nil && status.Group != "":
		member(table, status, sharing)
	case sharing != nil:
		table.Add("sharing", "it runs alone: "+sharing.Alone)
	}
	if size := status.StateSize; size != nil {
		table.Add("stored", fmt.Sprintf("%s of state, %s in memory and %s on disk",
			plural.Count(size.Rows, "row"), bytes(size.MemoryBytes), bytes(size.DiskBytes)))
	}
}

func members(table *display.Table, m *view.Membership) {
	table.Add("members", Census(m))
	for _, sick := range m.Sick[:min(len(m.Sick), notableMembers)] {
		table.Add("sick", display.Bad.Sprintf("%s: %s", sick.Name, sick.Reason))
	}
	for _, heavy := range m.Heavy[:min(len(m.Heavy), notableMembers)] {
		table.Add("heavy", fmt.Sprintf("%s takes %s of the time", heavy.Name, display.Percent(heavy.Share)))
	}
}

func member(table *display.Table, status *view.Status, sharing *view.Sharing) {
	text := fmt.Sprintf("its source, tasks and checkpoints with %s in the group %s",
		plural.Count(sharing.With, "other"), status.Group)
	if sharing.Alike > 0 {
		text += fmt.Sprintf(", and its code with %d", sharing.Alike)
	}
	if table.Add("sharing", text); sharing.BusySeconds > 0 {
		text = display.Span(sharing.BusySeconds) + " since its group started"
		if status.Share > 0 {
			text += ", and now " + display.Percent(status.Share) + " of the group's time"
		}
		table.Add("work", text)
	}
	if sharing.BacklogBytes > 0 {
		table.Add("backlog", bytes(sharing.BacklogBytes)+" of output wait on disk")
	}
}

func bytes(count int64) string { return humanize.IBytes(uint64(count)) }
