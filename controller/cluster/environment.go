package cluster

import (
	"context"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/grouping"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/threads"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport"
)

// environment is what a leader needs, beside the log, to keep pipelines running. The simulation brings its own,
// so that code must start goroutines, wait, and call workers only through this.
type environment struct {
	threads threads.Scheduler
	calls   workerCalls
	parser  parser
	// serverDisks is the checkpoint store of a cluster that names none.
	serverDisks blob.Store
	advice      controller.Options
}

func realEnvironment(node *transport.Node, store *raftstore.Store) environment {
	return environment{
		threads: threads.Runtime{}, parser: yamlParser{pipeline.NewCatalogue()}, serverDisks: blob.OnServers(node, store.Addresses),
		calls: workerCalls{
			ping: over(node, transport.Ping), vigil: over(node, transport.Vigil), start: over(node, transport.Start),
			observe: over(node, transport.Observe), apply: over(node, transport.Apply), suspend: over(node, transport.Suspend),
			refresh: over(node, transport.Refresh), merge: over(node, transport.Merge), figures: over(node, transport.Figures),
		},
	}
}

// workerCalls has the transport's calls of the same names.
type workerCalls struct {
	ping    remote[transport.Roll, transport.Presence]
	vigil   remote[transport.Empty, transport.Empty]
	start   remote[transport.Assignment, transport.Empty]
	observe remote[transport.Job, transport.Report]
	apply   remote[transport.Replan, transport.Empty]
	suspend remote[transport.Suspension, transport.Empty]
	refresh remote[transport.Job, uint64]
	merge   remote[transport.Merger, transport.Empty]
	figures remote[transport.Inquiry, []pipeline.MemberFigures]
}

type remote[Request, Answer any] func(ctx context.Context, address string, request Request) (Answer, error)

func over[Request, Answer any](node *transport.Node, call transport.Call[Request, Answer]) remote[Request, Answer] {
	return func(ctx context.Context, address string, request Request) (Answer, error) {
		return call.Do(ctx, node, address, request)
	}
}

// parser reads the files of pipelines.
type parser interface {
	parse(pipeline.Definition) (*pipeline.Spec, error)
	examine(grouping.Known, []pipeline.Definition) ([]grouping.Candidate, error)
}

type yamlParser struct{ catalogue *pipeline.Catalogue }

func (yamlParser) parse(definition pipeline.Definition) (*pipeline.Spec, error) {
	return definition.Parse()
}

func (p yamlParser) examine(known grouping.Known, definitions []pipeline.Definition) ([]grouping.Candidate, error) {
	return grouping.Examine(known, p.catalogue, definitions)
}
