package understudy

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
	p := &player{code: code}
	if err := messages.Decode(&p.script); err != nil {
		return err
	}
	defer os.RemoveAll(p.Directory) //nolint:errcheck // Nobody is left to tell.
	defer p.leave()
	ctx, orphaned := context.WithCancel(ctx)
	cues := make(chan cue)
	go func() {
		defer orphaned()
		for messages.Decode(&cue{}) == nil {
			cues <- cue{}
		}
	}()
	for said, err := (answer{}), p.prepare(); ; said.Observation, err = p.act(ctx) {
		if err != nil {
			said.Failure = err.Error()
		}
		if err := answers.Encode(&said); err != nil {
			return err
		}
		select {
		case <-cues:
		case <-ctx.Done():
			return nil
		}
	}
}

// player is a copy in the process that runs it.
type player struct {
	script
	code  *linker.Linker
	spec  *pipeline.Spec
	store blob.Store
	job   *dataplane.Job
}

// prepare does what a worker would have done before a failure.
func (p *player) prepare() (err error) {
	if p.spec, err = p.Definition.Parse(); err != nil {
		return err
	}
	if p.spec.Rehearsal == nil {
		return errors.New("a trial runs only a harmless copy")
	}
	if err := os.MkdirAll(p.Directory, 0o700); err != nil {
		return err
	}
	if p.store, err = blob.Open(filepath.Join(p.Directory, "checkpoints")); err != nil || p.Module == nil {
		return err
	}
	path := filepath.Join(p.Directory, "module.wasm")
	if err := os.WriteFile(path, p.Module, 0o600); err != nil {
		return err
	}
	p.code.WillRun = true
	_, _, err = p.code.Module(path)
	return err
}

func (p *player) act(ctx context.Context) (pipeline.Observation, error) {
	if p.job == nil {
		return pipeline.Observation{}, p.start(ctx)
	}
	select {
	case <-p.job.Done():
		return pipeline.Observation{}, cmp.Or(p.job.Wait(), errors.New("the copy has ended"))
	default:
		return p.job.Observe(ctx)
	}
}

func (p *player) start(ctx context.Context) error {
	var from pipeline.Checkpoint
	latest, err := p.store.Get(ctx, latestBlob, nil)
	if err == nil {
		err = json.Unmarshal(latest, &from)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	p.job, err = dataplane.Start(ctx, p.spec, p.Plan, dataplane.Options{
		Code: p.code, Recording: p.Recording, Memory: statemgr.NewBudget(p.Memory, p.Directory),
		Checkpoints: &dataplane.Checkpoints{
			Job: transport.Job{Pipeline: "trial", Attempt: from.Attempt + 1}, Store: p.store, From: from,
			Interval: dataplane.CommitInterval, Commit: p.commit,
		},
	})
	return err
}

func (p *player) commit(ctx context.Context, checkpoint pipeline.Checkpoint) (stale bool, err error) {
	pointer, err := json.Marshal(checkpoint)
	if err != nil {
		return false, err
	}
	return false, p.store.Put(ctx, latestBlob, pointer)
}

// leave returns once the job writes no more files.
func (p *player) leave() {
	if p.job != nil {
		p.job.Abort(context.Canceled)
		<-p.job.Done()
	}
}
