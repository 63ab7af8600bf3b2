package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

// membersAtOnce is how many members a group's job is asked about in one call.
const membersAtOnce = 5000

// checkBacklogs refuses to delete sick or stopped members whose rows have yet to be delivered. flag is the way to insist.
func (l *leader) checkBacklogs(ctx context.Context, names []string, flag string) error {
	byGroup := map[string][]*raftstore.Member{}
	for _, name := range names {
		if member, isMember := l.store.Member(name); isMember {
			byGroup[member.Group] = append(byGroup[member.Group], member)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byGroup)) {
		group, exists := l.store.Pipeline(name)
		if !exists {
			continue
		}
		suspects := byGroup[name]
		if group.Phase != raftstore.Failed && !l.reconcilerOf(group).ailing.Load() {
			suspects = slices.DeleteFunc(suspects, func(m *raftstore.Member) bool { return m.Wanted != raftstore.WantStopped })
		}
		for some := range slices.Chunk(suspects, membersAtOnce) {
			if backlog := l.backlogOf(ctx, group, some); backlog != "" {
				return view.Conflict("%s: mend or start it so that they are delivered, or add %s to give them up", backlog, flag)
			}
		}
	}
	return nil
}

// backlogOf tells the user of a backlog of these members, if there is one. Only a job that runs knows whose the rows are.
func (l *leader) backlogOf(ctx context.Context, group raftstore.Pipeline, members []*raftstore.Member) string {
	asked := transport.Inquiry{Job: group.Job()}
	for _, member := range members {
		asked.Members = append(asked.Members, member.Number)
	}
	if group.Phase != raftstore.Running {
		return l.savedBacklogOf(ctx, group)
	}
	all, err := askLead(ctx, l, group, l.calls.figures, asked)
	if err != nil {
		return l.savedBacklogOf(ctx, group)
	}
	for i, figures := range all {
		if figures.BacklogBytes > 0 && (figures.Sick != nil || members[i].Wanted == raftstore.WantStopped) {
			return fmt.Sprintf("%q has rows that wait for their destination", members[i].Name())
		}
	}
	return ""
}

func (l *leader) savedBacklogOf(ctx context.Context, group raftstore.Pipeline) string {
	if group.Checkpoint.Number == 0 {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var waits bool
	blobs, err := l.blobs()
	if err == nil {
		waits, err = l.config.Archive.HasBacklog(ctx, blobs, group.Checkpoint)
	}
	switch {
	case err != nil:
		return fmt.Sprintf("the checkpoint of %s cannot be read (%v), and may hold undelivered rows", group.Definition.Name, err)
	case waits:
		return fmt.Sprintf("the group %s has rows that wait for their destinations", group.Definition.Name)
	default:
		return ""
	}
}
