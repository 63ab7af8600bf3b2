package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport"
)

// patience is far longer than anything should take, so that a busy machine fails no test.
const patience = 40 * time.Second

// world is a cluster in one process: real servers on loopback, and fake workers.
type world struct {
	testing.TB
	secret  transport.Secret
	url     string
	blobs   blob.Store
	servers []*server
	workers map[string]*fakeWorker
	// config is what servers start from.
	config Config
}

type server struct {
	*Controller
	name, directory string
}

func newWorld(tb testing.TB, servers, workers, slots int) *world {
	tb.Helper()
	w := &world{TB: tb, secret: transport.NewSecret(), url: tb.TempDir(), workers: map[string]*fakeWorker{}}
	w.blobs = must(blob.Open(w.url))(w)
	w.Cleanup(func() {
		for len(w.servers) > 0 {
			w.kill(w.servers[0])
		}
	})
	for i := range servers {
		w.check(w.addServer(fmt.Sprint("s", i+1), w.TempDir()))
	}
	for i := range workers {
		w.addWorker(fmt.Sprint("w", i+1), slots)
	}
	return w
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) listen() *transport.Node {
	node := must(transport.Listen(transport.Config{Address: "127.0.0.1:0", Secret: w.secret}))(w)
	w.Cleanup(func() { _ = node.Close() })
	return node
}

func (w *world) addresses() (addresses []string) {
	for _, s := range w.servers {
		addresses = append(addresses, s.node.Address())
	}
	return addresses
}

// addServer starts a server on a new port, and has it join the others if there are any.
func (w *world) addServer(name, directory string) error {
	node, others := w.listen(), w.addresses()
	store := must(raftstore.OpenMember(raftstore.Config{Name: name, Directory: directory, Node: node, Joining: len(others) > 0}))(w)
	s := &server{name: name, directory: directory}
	config := w.config
	config.Node, config.Store, config.StoreURL, config.Log = node, store, w.url, slog.New(slog.DiscardHandler)
	s.Controller = must(Start(config))(w)
	w.servers = append(w.servers, s)
	ctx, cancel := context.WithTimeout(w.Context(), patience)
	defer cancel()
	err := s.Join(ctx, others)
	if err != nil {
		w.kill(s)
	}
	return err
}

// kill ends a server with no word to the others.
func (w *world) kill(s *server) {
	w.servers = slices.DeleteFunc(w.servers, func(other *server) bool { return other == s })
	_ = s.node.Close()
	s.stop()
	s.running.Wait()
	w.check(s.store.Close())
}

func (w *world) eventually(what string, holds func() bool) {
	w.Helper()
	for began := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(began) > patience {
			w.Fatalf("it never came to pass that %s%s", what, w.lastWords())
		}
	}
}

func (w *world) leader() (found *server) {
	w.Helper()
	w.eventually("there is a leader", func() bool {
		for _, found = range w.servers {
			if found.leader.Load() != nil && found.store.Ready() {
				return true
			}
		}
		return false
	})
	return found
}

// ask makes a request of whoever leads, as a client would.
func ask[T any](w *world, request func(context.Context, *Controller) (T, error)) (T, error) {
	w.Helper()
	ctx, cancel := context.WithTimeout(w.Context(), patience)
	defer cancel()
	for {
		answer, err := request(ctx, w.leader().Controller)
		if _, moved := errors.AsType[*NotLeaderError](err); !moved || ctx.Err() != nil {
			return answer, err
		}
	}
}

// named makes a request that takes one name.
func named[T any](w *world, request func(*Controller, context.Context, string) (T, error), name string) (T, error) {
	w.Helper()
	return ask(w, func(ctx context.Context, c *Controller) (T, error) { return request(c, ctx, name) })
}

func (w *world) delete(name string) (view.Outcome, error) {
	w.Helper()
	return ask(w, func(ctx context.Context, c *Controller) (view.Outcome, error) { return c.Delete(ctx, name, false) })
}

// counting is a pipeline of two stages: in, and one that takes its name and key from the arguments.
func counting(name, step, key string) pipeline.Definition {
	return pipeline.Definition{Name: name, File: "test.yaml", Directory: "/data", Text: fmt.Sprintf(`
name: %[1]s
steps:
  - {name: in, read: {url: in.json, format: json, follow: true, fields: {a: string, b: string}}}
  - {name: %s, parallelism: {min: 1, max: 32}, aggregate: {by: [%s], compute: {n: count()}}}
  - write: {url: %[1]s/, format: json}
`, name, step, key)}
}

func (w *world) apply(submission Submission) ([]Change, error) {
	return ask(w, func(ctx context.Context, c *Controller) ([]Change, error) { return c.Apply(ctx, submission) })
}

func submit(definitions ...pipeline.Definition) Submission { return Submission{Pipelines: definitions} }

// run starts the pipeline p with so many tasks of count.
func (w *world) run(tasks int) view.Status {
	w.Helper()
	must(w.apply(submit(counting("p", "count", "a"))))(w)
	must(w.rescale("count", tasks))(w)
	return w.await(raftstore.Running, 0)
}

func (w *world) rescale(step string, tasks int) (view.Outcome, error) {
	return ask(w, func(ctx context.Context, c *Controller) (view.Outcome, error) {
		return c.Rescale(ctx, "p", view.Rescaling{Step: step, Tasks: tasks})
	})
}

func (w *world) migrate(task, worker string) (view.Outcome, error) {
	return ask(w, func(ctx context.Context, c *Controller) (view.Outcome, error) {
		return c.Migrate(ctx, "p", task, worker)
	})
}

func (w *world) status() view.Status {
	w.Helper()
	return must(named(w, (*Controller).Status, "p"))(w)
}

func (w *world) members() view.Members {
	w.Helper()
	return must(ask(w, func(ctx context.Context, c *Controller) (view.Members, error) { return c.Members(ctx) }))(w)
}

func (w *world) record() raftstore.Pipeline {
	record, _ := w.leader().store.Pipeline("p")
	return record
}

// await returns the status of p once it is in a state, under an attempt later than after, and settled if it runs.
func (w *world) await(state raftstore.Phase, after uint64) (status view.Status) {
	w.Helper()
	w.eventually(fmt.Sprintf("p is %s after attempt %d", state, after), func() bool {
		status = w.status()
		return status.State == state && status.Attempt > after && (status.Settled || state != raftstore.Running)
	})
	return status
}

func tasksOn(s view.Status, worker string) (tasks int) {
	for _, stage := range s.Stages {
		for _, task := range stage.Tasks {
			if task.Worker == worker {
				tasks++
			}
		}
	}
	return tasks
}

// helperOf returns a worker that has tasks and does not lead.
func helperOf(s view.Status) string {
	tasks := s.Stages[1].Tasks
	return tasks[slices.IndexFunc(tasks, func(task view.TaskStatus) bool { return task.Worker != s.Lead })].Worker
}

// lastWords tells what the controller made of p, for a test that has failed.
func (w *world) lastWords() (words string) {
	for _, s := range w.servers {
		if explanation, err := s.Explain(w.Context(), "p"); err == nil {
			words += fmt.Sprintf("\n%v %+v", explanation.Now, explanation.Numbers)
			for _, decision := range explanation.Decisions {
				words += "\n" + decision.Reason
			}
		}
	}
	return words
}
