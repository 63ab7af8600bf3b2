package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/parts"
)

const (
	// callsAtOnce is how many files are published or removed at a time.
	callsAtOnce = 4
	// transientOwner starts the name of an owner that takes no checkpoints, and so never comes back for its pieces.
	transientOwner = "run~"
)

// workspace is a sink's place in a store, with the hidden files that it keeps there:
//
//	PREFIX.OWNER                  the mark, which says whose place it is
//	PREFIX.OWNER+ATTEMPT+NUMBER   a piece
//
// A store has no locks. A run that takes a place over removes the other's mark, which then fails at its next commit.
type workspace struct {
	*Patient
	ctx  context.Context
	stop context.CancelFunc
	// name is that of the one file in directory, or empty for parts, which have the extension.
	directory, name, extension string
	prefix, mark               string
	attempt                    uint64
	resumable                  bool

	ledger ledger
	// superseded names an earlier run's parts, which go when this run first has something to show, or has concluded.
	superseded []string
	concluded  bool

	hiddenFiles atomic.Int64
	uploads     sync.WaitGroup
}

func newWorkspace(
	ctx context.Context, to *Patient, target, extension string, resume connector.Resume,
) *workspace {
	w := &workspace{Patient: to, extension: extension, attempt: resume.Attempt, resumable: resume.Pipeline != ""}
	w.ctx, w.stop = context.WithCancel(ctx)
	if w.directory, w.name = path.Split(target); w.name == "" {
		w.prefix = w.directory + parts.InProgress + "."
	} else {
		w.prefix = w.directory + file.WorkName(w.name) + "."
	}
	if w.mark = w.prefix + resume.Pipeline; !w.resumable {
		w.mark += transientOwner + rand.Text()
	}
	return w
}

func (w *workspace) cannot(err error) error {
	return file.Cannot("write", w.Root+w.directory+w.name, err)
}

func (w *workspace) nextHiddenPath() string {
	return fmt.Sprintf("%s+%d+%d", w.mark, w.attempt, w.hiddenFiles.Add(1))
}

func (w *workspace) pathOf(d draft) string {
	if w.name != "" {
		return w.directory + w.name
	}
	return w.directory + parts.Name(d.Number, w.extension)
}

// list returns the files of the directory whose paths start with prefix.
func (w *workspace) list(ctx context.Context, prefix string) (map[string]int64, error) {
	sizes := map[string]int64{}
	return sizes, w.Do(ctx, "write", w.directory+w.name, func() error {
		files, err := w.List(ctx, prefix, func(path string) bool { return !strings.Contains(path[len(w.directory):], "/") })
		for _, file := range files {
			sizes[file.Path] = file.Size
		}
		return err
	})
}

func (w *workspace) put(path string, content []byte) error {
	return w.Do(w.ctx, "write", w.directory+w.name, func() error { return w.Put(w.ctx, path, content) })
}

func (w *workspace) remove(ctx context.Context, paths []string) error {
	var group errgroup.Group
	group.SetLimit(callsAtOnce)
	for _, path := range paths {
		group.Go(func() error { return w.Do(ctx, "remove", path, func() error { return w.Remove(ctx, path) }) })
	}
	return group.Wait()
}

// occupy takes the place over, and brings the output up to the checkpoint.
func (w *workspace) occupy(existing file.Existing, resumed bool) error {
	hidden, err := w.list(w.ctx, w.prefix)
	if err != nil {
		return err
	}
	visible, err := w.list(w.ctx, w.directory+cmp.Or(w.name, parts.Prefix))
	if err != nil {
		return err
	}
	_, marked := hidden[w.mark]
	start := parts.Takeover{Existing: existing, Resumable: w.resumable, Resumed: resumed, Marked: marked}
	if err := cmp.Or(w.admit(start, hidden, visible), w.checkPieces(marked, hidden, visible)); err != nil {
		return w.cannot(err)
	}
	if !marked {
		if err := w.put(w.mark, nil); err != nil {
			return err
		}
		// Listing after that, at least one of two runs that start together sees the other.
		if hidden, err = w.list(w.ctx, w.prefix); err != nil {
			return err
		}
	}
	if err := w.remove(w.ctx, slices.DeleteFunc(slices.Sorted(maps.Keys(hidden)), w.keeps())); err != nil {
		return err
	}
	return w.publishSealed()
}

// admit applies the rules for an earlier run's output.
func (w *workspace) admit(start parts.Takeover, hidden, visible map[string]int64) (err error) {
	if _, there := visible[w.directory+w.name]; w.name != "" && there && start.Existing == file.Append && !start.Resumed {
		return errors.New(`nothing can be added to a file there; end the URL in "/" to write part files`)
	}
	for path := range hidden {
		owner, _, isPiece := strings.Cut(path[len(w.prefix):], "+")
		if isPiece && w.prefix+owner != w.mark && !strings.HasPrefix(owner, transientOwner) && start.Existing == file.Refuse {
			return errors.New("it holds rows that another pipeline has yet to publish; let that one finish, or choose another place; " +
				"tsalps run also takes --overwrite to drop them")
		}
	}
	if w.name != "" {
		return nil
	}
	var names []string
	for path := range visible {
		names = append(names, path[len(w.directory):])
	}
	w.superseded, err = start.Admit(&w.ledger.Parts, names)
	return err
}

// checkPieces makes sure that the checkpoint's rows are here. A piece is removed only when its draft
// has been published, and under the pipeline's mark a part that is missing too was taken by a reader.
func (w *workspace) checkPieces(marked bool, hidden, visible map[string]int64) error {
	isWhole := func(d draft) bool {
		return !slices.ContainsFunc(d.Pieces, func(piece Entry) bool {
			size, there := hidden[piece.Path]
			return !there || size != piece.Size
		})
	}
	intact := isWhole(w.ledger.Open)
	w.ledger.Sealed = slices.DeleteFunc(w.ledger.Sealed, func(d draft) bool {
		size, shows := visible[w.pathOf(d)]
		intact = intact && (marked || isWhole(d) || shows && size == SizeOf(d.Pieces))
		return !isWhole(d)
	})
	if !intact {
		return errors.New("the hidden files with the checkpoint's rows are gone; put them back, or start the pipeline anew")
	}
	return nil
}

// keeps returns a test for the hidden files that are no leftovers. A frozen attempt that wakes must spare its successor's.
func (w *workspace) keeps() func(path string) bool {
	needed := map[string]bool{w.mark: true}
	for _, d := range append(slices.Clip(w.ledger.Sealed), w.ledger.Open) {
		for _, piece := range d.Pieces {
			needed[piece.Path] = true
		}
	}
	return func(path string) bool {
		rest, own := strings.CutPrefix(path, w.mark+"+")
		digits, _, _ := strings.Cut(rest, "+")
		attempt, _ := strconv.ParseUint(digits, 10, 64)
		return needed[path] || own && attempt >= w.attempt
	}
}

// release ends the sink. What it cannot remove now is cleared by the next run.
func (w *workspace) release() {
	w.stop()
	w.uploads.Wait()
	defer w.Close()
	if w.resumable && (w.name == "" || !w.concluded || len(w.ledger.Sealed) > 0) {
		return
	}
	tidying, cancel := context.WithTimeout(context.Background(), tidyingTime)
	defer cancel()
	if own, err := w.list(tidying, w.mark); err == nil {
		_ = w.remove(tidying, slices.Collect(maps.Keys(own)))
	}
}
