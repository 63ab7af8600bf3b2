package top

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/pipeline/threads"
)

// A snapshot is taken every refresh, and given up on after patience.
const refresh, patience = time.Second, 3 * time.Second

// watcher keeps a board up to date beside the loop that draws it, so keys work while the cluster is slow.
type watcher struct {
	source Source
	// news asks for a new frame.
	news chan struct{}

	lock  sync.Mutex
	board board
}

// Watch starts from a snapshot, and shows new ones until the user quits or ctx is done.
func Watch(ctx context.Context, source Source, first Snapshot, terminal *screen.Full) error {
	w := &watcher{source: source, news: make(chan struct{}, 1), board: board{all: first, selector: first.focus.Selector}}
	if first.Pipeline != nil {
		w.board = board{open: first.Pipeline.Name, one: first, selector: first.focus.Selector}
	}
	followed := w.board.focus()
	stop := w.follow(ctx, followed)
	defer func() { stop() }()
	for key := screen.Stroke(""); ; {
		w.lock.Lock()
		quit := w.board.strike(key)
		focus, frame := w.board.focus(), w.board.draw(terminal.Medium(), time.Now())
		if w.lock.Unlock(); quit {
			return nil
		}
		if focus != followed {
			stop()
			followed, stop = focus, w.follow(ctx, focus)
		}
		err := terminal.Draw(frame)
		if err == nil {
			key, err = terminal.Next(ctx.Done(), w.news)
		}
		if err != nil {
			return err
		}
	}
}

func (w *watcher) follow(ctx context.Context, focus Focus) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	go func() {
		for again := true; again; again = sleep.For(ctx, refresh) == nil {
			asking, cancel := context.WithTimeoutCause(ctx, patience, errors.New("no server answers"))
			snapshot, err := Take(asking, w.source, focus)
			if cancel(); ctx.Err() == nil {
				w.lock.Lock()
				w.board.take(focus, snapshot, err)
				w.lock.Unlock()
				threads.Wake(w.news)
			}
		}
	}()
	return stop
}
