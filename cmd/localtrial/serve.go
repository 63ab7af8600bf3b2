package localtrial

import (
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/dataplane/linker"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport"
)

// latestBlob points to the copy's last checkpoint, as the Raft log does for a real pipeline.
const latestBlob = "pointers/latest"

// Serve is the whole life of a trial's process. Its parent kills it; if the parent goes first, it removes the copy's files.
func Serve(ctx context.Context, code *linker.Linker) error {
	messages, answers := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.NewFile(answersFile, "answers"))
	c := &child{code: code}
	if err := messages.Decode(&c.setup); err != nil {
		return err
	}
	defer os.RemoveAll(c.Directory) //nolint:errcheck // Nobody is left to tell.
	defer c.leave()
	ctx, orphaned := context.WithCancel(ctx)
	requests := make(chan request)
	go func() {
		defer orphaned()
		for messages.Decode(&request{}) == nil {
			requests <- request{}
		}
	}()
	for said, err := (answer{}), c.prepare(); ; said.Observation, err = c.act(ctx) {
		if err != nil {
			said.Failure = err.Error()
		}
		if err := answers.Encode(&said); err != nil {
			return err
		}
		select {
		case <-requests:
		case <-ctx.Done():
			return nil
		}
	}
}

// child is a copy in the process that runs it.
type child struct {
	setup
	code  *linker.Linker
	spec  *pipeline.Spec
	store blob.Store
	job   *dataplane.Job
}

// prepare does what a worker would have done before a failure.
func (c *child) prepare() (err error) {
	if c.spec, err = c.Definition.Parse(); err != nil {
		return err
	}
	if c.spec.Trial == nil {
		return errors.New("a trial runs only a harmless copy")
	}
	if err := os.MkdirAll(c.Directory, 0o700); err != nil {
		return err
	}
	if c.store, err = blob.Open(filepath.Join(c.Directory, "checkpoints")); err != nil || c.Module == nil {
		return err
	}
	path := filepath.Join(c.Directory, "module.wasm")
	if err := os.WriteFile(path, c.Module, 0o600); err != nil {
		return err
	}
	c.code.WillRun = true
	_, _, err = c.code.Module(path)
	return err
}

func (c *child) act(ctx context.Context) (pipeline.Observation, error) {
	if c.job == nil {
		return pipeline.Observation{}, c.start(ctx)
	}
	select {
	case <-c.job.Done():
		return pipeline.Observation{}, cmp.Or(c.job.Wait(), errors.New("the copy has ended"))
	default:
		return c.job.Observe(ctx)
	}
}

func (c *child) start(ctx context.Context) error {
	var from pipeline.Checkpoint
	latest, err := c.store.Get(ctx, latestBlob, nil)
	if err == nil {
		err = json.Unmarshal(latest, &from)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	c.job, err = dataplane.Start(ctx, c.spec, c.Plan, dataplane.Options{
		Code: c.code, Recording: c.Recording, Memory: statemgr.NewBudget(c.Memory, c.Directory),
		Checkpoints: &dataplane.Checkpoints{
			Job: transport.Job{Pipeline: "trial", Attempt: from.Attempt + 1}, Store: c.store, From: from,
			Interval: dataplane.CommitInterval, Commit: c.commit,
		},
	})
	return err
}

func (c *child) commit(ctx context.Context, checkpoint pipeline.Checkpoint) (stale bool, err error) {
	pointer, err := json.Marshal(checkpoint)
	if err != nil {
		return false, err
	}
	return false, c.store.Put(ctx, latestBlob, pointer)
}

// leave returns once the job writes no more files.
func (c *child) leave() {
	if c.job != nil {
		c.job.Abort(context.Canceled)
		<-c.job.Done()
	}
}
