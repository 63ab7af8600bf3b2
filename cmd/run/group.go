package run

import (
	"context"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/controller/lone"
	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

// groupJob is a lone.GroupJob.
type groupJob struct{ *dataplane.Job }

func (j groupJob) LastRejectsOf(definition pipeline.Definition) ([]byte, error) {
	return member.RejectsOf(definition, j.LastRejects())
}

func (j groupJob) Absorb(ctx context.Context, younger lone.GroupJob) error {
	return j.Job.Absorb(ctx, younger.(groupJob).Job)
}

// prepareGroup commits an attempt of a group, unless options have one, and adds its members to them.
func (l *launcher) prepareGroup(ctx context.Context, name string, options *dataplane.Options) (group *lone.Group, err error) {
	var job transport.Job
	if options.Checkpoints != nil {
		job, options.Checkpoints.CommitGroup = options.Checkpoints.Job, l.commitMoves
	} else if job.Pipeline, job.Attempt, _, err = l.store.Resume(ctx, name); err != nil {
		return nil, err
	}
	group, options.Members = l.host.NewGroup(name, lone.GroupOptions{
		Control: l.control, Attempt: job, Checkpoints: l.blobs,
		Tell: func(name, problem string) { l.messages.Printf("%s: %s", name, display.Inert(command.Advised(problem))) },
	})
	return group, nil
}

// commitMoves commits a checkpoint with which members leave a group or join it, and starts those that have left.
func (l *launcher) commitMoves(ctx context.Context, commitment transport.Commitment) (stale bool, err error) {
	moved := l.store.Moving(commitment)
	if err := l.store.CommitCheckpoint(ctx, commitment); err != nil {
		return false, err
	}
	for _, name := range moved {
		switch record, exists := l.store.Pipeline(name); {
		case exists && !record.Group:
			l.tellDecision(name, record.Decisions[0].Reason)
			if record.Wanted == raftstore.WantRunning {
				l.follow(func(interrupted context.Context) int { return l.runLifted(interrupted, record.Definition) })
			}
		case record.Wanted == raftstore.WantDeleted:
			l.tellDecision(name, "it has caught up, and is merged into "+record.Follows)
		}
	}
	return false, nil
}

func (l *launcher) runLifted(interrupted context.Context, definition pipeline.Definition) (status int) {
	spec, err := definition.Parse()
	var run *pipelineRun
	if err == nil {
		run, err = l.start(context.WithoutCancel(interrupted), spec)
	}
	if err != nil {
		l.messages.Printf("tsalps: %s: %s", definition.Name, command.Advised(err.Error()))
		return command.StatusFailed
	}
	return run.await(interrupted)
}
