package dataplane

import (
	"context"
	"errors"
	"slices"

	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/dataplane/linker"
	"github.com/tsalps/tsalps/dataplane/roster"
	"github.com/tsalps/tsalps/dataplane/wasm"
	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/transport"
)

// linkCode gives the users' code that the pipeline calls to this part, before it has tasks.
func (p *part) linkCode(first *roster.Roster) error {
	if p.spec.Code == nil || p.linked {
		return nil
	}
	where := "this program"
	if p.host != nil {
		p.code, where = p.host.Code, "worker "+p.worker
	}
	if p.code == nil {
		p.code, _ = linker.New(nil) // No units have no fault.
	}
	err := p.code.Link(p.running, p.spec.Code, p.store, where)
	if p.linked = err == nil; errors.Is(err, linker.ErrStore) {
		return checkpoint.Outage(err)
	} else if err != nil {
		p.failAt(first.Workers[first.Lead], err)
	}
	return err
}

// codeMaySleep reports whether some of the users' code can wait for the world outside. A module cannot.
// It waits only for an instance, and so for a core, which more tasks would make worse.
func (p *part) codeMaySleep() bool {
	return p.spec.Code != nil && slices.ContainsFunc(p.spec.Code.Uses, func(use *code.Use) bool { return !wasm.Runs(use.Code) })
}

func failOrder() order[string, transport.Empty] {
	return order[string, transport.Empty]{"job.fail", func(p *part, _ context.Context, cause string) (transport.Empty, error) {
		p.end(errors.New(cause))
		return transport.Empty{}, nil
	}}
}

// fail ends the job for good. The lead is told first, or it would take the end of this part for a lost worker, and try again.
func (p *part) fail(cause error) { p.failAt(p.rejects().layout.Load().lead, cause) }

func (p *part) failAt(lead transport.Worker, cause error) {
	if lead.Name != p.worker {
		ctx, cancel := context.WithTimeout(p.running, silence)
		defer cancel()
		_, _ = failOrder().to(ctx, p, lead, cause.Error()) // A lead that does not hear is at its end too.
	}
	p.end(cause)
}

// contain is deferred around users' code, and fails the job alone if that has crashed.
func (p *part) contain() {
	switch panicked := recover().(type) {
	case nil:
	case *code.Fault:
		p.fail(panicked)
	default:
		panic(panicked)
	}
}
