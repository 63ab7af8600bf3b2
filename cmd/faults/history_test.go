//go:build integration

package faults

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/tsalps/tsalps/controller/api"
	control "github.com/tsalps/tsalps/controller/cluster"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

// revisions is a pipeline's revision as a counter. Every edit is a new text, so it adds
// exactly one; an edit made twice, or a stale answer, fits no order. An output of 0 is unknown.
func revisions() porcupine.Model {
	return porcupine.Model{
		Init: func() any { return uint64(1) },
		Step: func(state, edits, output any) (bool, any) {
			revision := state.(uint64)
			if edits.(bool) {
				revision++
			}
			return output == revision || output == uint64(0), revision
		},
	}
}

// history records what clients ask of the pipeline "edited", and hear.
type history struct {
	client *api.Client
	began  time.Time

	mutex      sync.Mutex
	operations []porcupine.Operation
	failures   []error
}

func (h *history) edit(ctx context.Context, marker string) (uint64, error) {
	changes, err := h.client.Apply(ctx, control.Submission{Pipelines: []pipeline.Definition{{
		Name: "edited", File: "edited.yaml", Directory: "/",
		Text: "steps: [{read: {url: in}}, {filter: 'line != \"" + marker + "\"'}, {write: {url: out}}]",
	}}})
	if err != nil {
		return 0, err
	}
	return changes[0].Revision, nil
}

func (h *history) record(edits bool, request func() (uint64, error)) {
	operation := porcupine.Operation{Input: edits, Call: int64(time.Since(h.began))}
	revision, err := request()
	operation.Output, operation.Return = revision, int64(time.Since(h.began))
	h.mutex.Lock()
	defer h.mutex.Unlock()
	// An edit that was overtaken before it was answered says that it took effect, but not as which revision.
	if err != nil && !strings.Contains(err.Error(), "took effect") {
		operation.Return, h.failures = math.MaxInt64, append(h.failures, err)
	}
	h.operations = append(h.operations, operation)
}

// editsSince counts the edits that began after a moment and were answered.
func (h *history) editsSince(moment time.Time) (count int) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, operation := range h.operations {
		if operation.Input.(bool) && operation.Output != uint64(0) && operation.Call > int64(moment.Sub(h.began)) {
			count++
		}
	}
	return count
}

func TestTheAPIIsLinearizableWhileLeadersAreLost(t *testing.T) {
	c := newCluster(t)
	c.Proxied = true
	c.start(3, 0)
	secret, err := transport.ParseSecret(c.run("cluster", "token"))
	c.check(err)
	h := &history{began: time.Now()}
	h.client, err = api.NewClient(strings.Split(c.Servers(), ","), secret)
	c.check(err)
	_, err = h.edit(t.Context(), "first")
	c.check(err)

	going, stop := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop()
	for client := range 4 {
		clients.Go(func() {
			for turn := 0; going.Err() == nil; turn++ {
				h.record(true, func() (uint64, error) { return h.edit(t.Context(), fmt.Sprint(client, "-", turn)) })
				h.record(false, func() (uint64, error) {
					status, err := h.client.Status(t.Context(), "edited")
					return status.Revision, err
				})
			}
		})
	}
	for _, fault := range slices.Repeat(faults(), 3) {
		leader := c.leader()
		fault.inflict(leader)
		lost := time.Now()
		c.await(func(context.Context) error {
			if h.editsSince(lost) == 0 {
				return fmt.Errorf("no edit works after %s of %s", fault.name, leader.Name)
			}
			return nil
		})
		t.Logf("%s: edits work again after %v", fault.name, time.Since(lost).Round(time.Millisecond))
		c.check(fault.heal(leader))
		c.awaitMembers(3, 0)
	}
	stop()
	clients.Wait()
	for _, err := range h.failures {
		t.Errorf("a request did not ride out the election: %v", err)
	}
	if result := porcupine.CheckOperationsTimeout(revisions(), h.operations, patience); result != porcupine.Ok {
		t.Errorf("the history of %d requests is %s", len(h.operations), result)
	}
}
