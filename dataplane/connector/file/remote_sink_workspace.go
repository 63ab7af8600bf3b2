package file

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
	"github.com/tsalps/tsalps/dataplane/connector/store"
)

const (
	// callsAtOnce is how many files are published or removed at a time.
	callsAtOnce = 4
	// passing starts the name of an owner that takes no checkpoints, and so never comes back for its pieces.
	passing = "run~"
)

// outpost is a sink's place in a store, with the hidden files that it keeps there:
//
//	PREFIX.OWNER                  the mark, which says whose place it is
//	PREFIX.OWNER+ATTEMPT+NUMBER   a piece
//
// A store has no locks. A run that takes a place over removes the other's mark, which then fails at its next commit.
type outpost struct {
	*store.Patient
	ctx  context.Context
	stop context.CancelFunc
	// name is that of the one file in directory, or empty for parts, which have the extension.
	directory, name, extension string
	prefix, mark               string
	attempt                    uint64
	resumable                  bool

	ledger remoteLedger
	// superseded names an earlier run's parts, which go when this run first has something to show, or has concluded.
	superseded []string
	concluded  bool

	hiddenFiles atomic.Int64
	uploads     sync.WaitGroup
}

func newOutpost(ctx context.Context, to *store.Patient, target, extension string, resume connector.Resume) *outpost {
	o := &outpost{Patient: to, extension: extension, attempt: resume.Attempt, resumable: resume.Pipeline != ""}
	o.ctx, o.stop = context.WithCancel(ctx)
	if o.directory, o.name = path.Split(target); o.name == "" {
		o.prefix = o.directory + partInProgress + "."
	} else {
		o.prefix = o.directory + workPrefix(o.name) + "."
	}
	if o.mark = o.prefix + resume.Pipeline; !o.resumable {
		o.mark += passing + rand.Text()
	}
	return o
}

func (o *outpost) cannot(err error) error { return cannot("write", o.Root+o.directory+o.name, err) }

func (o *outpost) nextHiddenPath() string {
	return fmt.Sprintf("%s+%d+%d", o.mark, o.attempt, o.hiddenFiles.Add(1))
}

func (o *outpost) pathOf(d draft) string {
	if o.name != "" {
		return o.directory + o.name
	}
	return o.directory + partName(d.Number, o.extension)
}

// list returns the files of the directory whose paths start with prefix.
func (o *outpost) list(ctx context.Context, prefix string) (map[string]int64, error) {
	sizes := map[string]int64{}
	return sizes, o.Do(ctx, "write", o.directory+o.name, func() error {
		files, err := o.List(ctx, prefix, func(path string) bool { return !strings.Contains(path[len(o.directory):], "/") })
		for _, file := range files {
			sizes[file.Path] = file.Size
		}
		return err
	})
}

func (o *outpost) put(path string, content []byte) error {
	return o.Do(o.ctx, "write", o.directory+o.name, func() error { return o.Put(o.ctx, path, content) })
}

func (o *outpost) remove(ctx context.Context, paths []string) error {
	var group errgroup.Group
	group.SetLimit(callsAtOnce)
	for _, path := range paths {
		group.Go(func() error { return o.Do(ctx, "remove", path, func() error { return o.Remove(ctx, path) }) })
	}
	return group.Wait()
}

// occupy takes the place over, and brings the output up to the checkpoint.
func (o *outpost) occupy(existing Existing, resumed bool) error {
	hidden, err := o.list(o.ctx, o.prefix)
	if err != nil {
		return err
	}
	visible, err := o.list(o.ctx, o.directory+cmp.Or(o.name, partPrefix))
	if err != nil {
		return err
	}
	_, marked := hidden[o.mark]
	start := takeover{existing: existing, resumable: o.resumable, resumed: resumed, marked: marked}
	if err := cmp.Or(o.admit(start, hidden, visible), o.checkPieces(marked, hidden, visible)); err != nil {
		return o.cannot(err)
	}
	if !marked {
		if err := o.put(o.mark, nil); err != nil {
			return err
		}
		// Listing after that, at least one of two runs that start together sees the other.
		if hidden, err = o.list(o.ctx, o.prefix); err != nil {
			return err
		}
	}
	if err := o.remove(o.ctx, slices.DeleteFunc(slices.Sorted(maps.Keys(hidden)), o.keeps())); err != nil {
		return err
	}
	return o.publishSealed()
}

// admit applies the rules for an earlier run's output.
func (o *outpost) admit(start takeover, hidden, visible map[string]int64) (err error) {
	if _, there := visible[o.directory+o.name]; o.name != "" && there && start.existing == Append && !start.resumed {
		return errors.New(`nothing can be added to a file there; end the URL in "/" to write part files`)
	}
	for path := range hidden {
		owner, _, isPiece := strings.Cut(path[len(o.prefix):], "+")
		if isPiece && o.prefix+owner != o.mark && !strings.HasPrefix(owner, passing) && start.existing == Refuse {
			return errors.New("it holds rows that another pipeline has yet to publish; let that one finish, or choose another place; " +
				"tsalps run also takes --overwrite to drop them")
		}
	}
	if o.name != "" {
		return nil
	}
	var names []string
	for path := range visible {
		names = append(names, path[len(o.directory):])
	}
	o.superseded, err = start.number(&o.ledger.Parts, names)
	return err
}

// checkPieces makes sure that the checkpoint's rows are here. A piece is removed only when its draft
// has been published, and under the pipeline's mark a part that is missing too was taken by a reader.
func (o *outpost) checkPieces(marked bool, hidden, visible map[string]int64) error {
	isWhole := func(d draft) bool {
		return !slices.ContainsFunc(d.Pieces, func(piece store.Entry) bool {
			size, there := hidden[piece.Path]
			return !there || size != piece.Size
		})
	}
	intact := isWhole(o.ledger.Open)
	o.ledger.Sealed = slices.DeleteFunc(o.ledger.Sealed, func(d draft) bool {
		size, shows := visible[o.pathOf(d)]
		intact = intact && (marked || isWhole(d) || shows && size == store.SizeOf(d.Pieces))
		return !isWhole(d)
	})
	if !intact {
		return errors.New("the hidden files with the checkpoint's rows are gone; put them back, or start the pipeline anew")
	}
	return nil
}

// keeps returns a test for the hidden files that are no leftovers. A frozen attempt that wakes must spare its successor's.
func (o *outpost) keeps() func(path string) bool {
	needed := map[string]bool{o.mark: true}
	for _, d := range append(slices.Clip(o.ledger.Sealed), o.ledger.Open) {
		for _, piece := range d.Pieces {
			needed[piece.Path] = true
		}
	}
	return func(path string) bool {
		rest, own := strings.CutPrefix(path, o.mark+"+")
		digits, _, _ := strings.Cut(rest, "+")
		attempt, _ := strconv.ParseUint(digits, 10, 64)
		return needed[path] || own && attempt >= o.attempt
	}
}

// release ends the sink. What it cannot remove now is cleared by the next run.
func (o *outpost) release() {
	o.stop()
	o.uploads.Wait()
	defer o.Close()
	if o.resumable && (o.name == "" || !o.concluded || len(o.ledger.Sealed) > 0) {
		return
	}
	tidying, cancel := context.WithTimeout(context.Background(), tidyingTime)
	defer cancel()
	if own, err := o.list(tidying, o.mark); err == nil {
		_ = o.remove(tidying, slices.Collect(maps.Keys(own)))
	}
}
