// Package spool lets a source that cannot go back, such as a socket or a pipe, take part in
// checkpoints. A spool writes all that its source accepts to local files, and the attempts of
// a pipeline read those. It belongs to the process, so its connections outlive each attempt.
// It can also keep a copy in the checkpoint store, from which another worker goes on.
package spool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/statemgr/blob"
)

type limits struct {
	// spoolBytes is the size at which a spool stops accepting, and segmentBytes the unit in which it is deleted.
	spoolBytes, segmentBytes int64
}

// Set is the spools of one process. Any goroutine may call its methods.
type Set struct {
	directory string
	limits    limits
	syncPath  func(string) error

	mutex sync.Mutex
	// spools is nil once the set is closed.
	spools map[name]*spool
}

type name struct{ pipeline, key string }

// Copies says where else a spool keeps its records. Its reader also gets what attempts on any worker have left there.
type Copies struct {
	// Store is nil for a pipeline that cannot go on elsewhere.
	Store blob.Store
	// Acknowledged says that the next read lets the sender forget a chunk, which is therefore in the store before that.
	// Such a source is opened anew for each attempt. The chunks of any other follow a moment after they were accepted.
	Acknowledged bool
}

// NewSet keeps spools in directory, which is made when one is needed and must hold nothing else.
func NewSet(directory string) *Set {
	return &Set{
		directory: directory, limits: limits{spoolBytes: 1 << 30, segmentBytes: 8 << 20}, syncPath: syncPath, spools: map[name]*spool{},
	}
}

// Open returns a *Reader, from the position in resume, of the pipeline's spool of this key. Earlier readers
// of it fail from then on. open is called only if the spool is not accepting already. Its source must
// deliver all that it has accepted before it returns the error of a ctx that is done.
//
// For a position from Reader.Branch it returns a source that reads the other pipeline's spool.
func (set *Set) Open(
	resume connector.Resume, key string, copies Copies, open func() (connector.Source, error),
) (connector.Source, error) {
	if resume.Has(branchFormat) {
		return set.openBranch(resume)
	}
	set.mutex.Lock()
	defer set.mutex.Unlock()
	directory := filepath.Join(set.directory, resume.Pipeline, url.PathEscape(key)+".spool")
	s, at, err := set.find(resume, key, directory, copies.Store != nil)
	if err != nil {
		return nil, fmt.Errorf("cannot open the spool %q: %w", directory, err)
	}
	switch archive := newArchive(copies.Store, resume, key); {
	case copies.Store == nil:
		err = s.accept(open, nil)
	case copies.Acknowledged:
		s.stop()
		err = s.accept(mirrored(open, archive, at.Records, s.journal.records), nil)
	default:
		s.stopCopier(0)
		if err = s.accept(open, func(ctx context.Context) error { return s.inherit(ctx, archive, at.Records) }); err == nil {
			s.startCopier(archive, at)
		}
	}
	if err != nil {
		return nil, err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.reader = &Reader{
		spool: s, at: at, earlier: s.journal.records, grown: make(chan struct{}, 1), committed: func() { set.dropUnused(resume) },
	}
	return s.reader, nil
}

func (set *Set) find(resume connector.Resume, key, directory string, mirrored bool) (*spool, place, error) {
	var saved position
	if err := resume.Decode(positionFormat, &saved); err != nil {
		return nil, place{}, err
	}
	s := set.spools[name{resume.Pipeline, key}]
	switch {
	case set.spools == nil:
		return nil, place{}, errors.New("the process is stopping")
	case resume.Pipeline == "":
		return nil, place{}, errors.New("only a pipeline that takes checkpoints has one")
	case s == nil:
		s = &spool{name: name{resume.Pipeline, key}, limits: set.limits, syncPath: set.syncPath, shrunk: make(chan struct{}, 1)}
		s.journal = journal{directory: directory, segmentBytes: set.limits.segmentBytes}
		err := s.journal.load()
		if mirrored && errors.Is(err, errDamaged) {
			err = s.journal.delete() // The checkpoint store has its records.
		}
		if err != nil {
			return nil, place{}, errors.Join(err, s.journal.close())
		}
		set.spools[name{resume.Pipeline, key}] = s
	case resume.Attempt < s.attempt:
		return nil, place{}, errors.New("a later attempt has opened it")
	}
	s.mutex.Lock()
	if s.attempt, s.mirrored, s.edition = resume.Attempt, mirrored, saved.Edition; len(resume.State) == 0 {
		s.edition = latestEdition
	}
	s.mutex.Unlock()
	at, err := s.seek(saved, resume.State)
	return s, at, err
}

// Stop ends the accepting of a pipeline's spool, so that the next Open opens its source anew.
func (set *Set) Stop(pipeline, key string) {
	set.mutex.Lock()
	defer set.mutex.Unlock()
	if s := set.spools[name{pipeline, key}]; s != nil {
		s.stop()
	}
}

// dropUnused deletes the spools that an attempt did not open. It has a checkpoint, so an edit has removed their steps.
func (set *Set) dropUnused(resume connector.Resume) {
	set.mutex.Lock()
	defer set.mutex.Unlock()
	for name, s := range set.spools {
		if name.pipeline == resume.Pipeline && s.attempt < resume.Attempt {
			s.discard() // What is left goes with the pipeline.
			delete(set.spools, name)
		}
	}
}

// Keep stops the accepting of the spools whose pipelines do not run here, and deletes those of
// pipelines that are gone, an earlier process's too. The next call tries again what cannot be deleted.
func (set *Set) Keep(state func(pipelineID string) (exists, runsHere bool)) {
	set.mutex.Lock()
	defer set.mutex.Unlock()
	pipelines, err := os.ReadDir(set.directory)
	if errors.Is(err, fs.ErrNotExist) || set.spools == nil {
		return
	}
	for name, s := range set.spools {
		s.prune(state)
		if exists, runsHere := state(name.pipeline); !exists {
			s.discard()
			delete(set.spools, name)
		} else if !runsHere {
			s.stop()
		}
	}
	for _, pipeline := range pipelines {
		if exists, _ := state(pipeline.Name()); !exists {
			_ = os.RemoveAll(filepath.Join(set.directory, pipeline.Name()))
		}
	}
}

// Close stops all accepting, and leaves the files for the next process.
func (set *Set) Close() error {
	set.mutex.Lock()
	defer set.mutex.Unlock()
	for _, s := range set.spools { // All at once, since each may wait for its senders.
		s.mutex.Lock()
		s.halt(errClosed)
		s.mutex.Unlock()
	}
	var err error
	for _, s := range set.spools {
		err = errors.Join(err, s.shut((*journal).close))
	}
	set.spools = nil
	return err
}
