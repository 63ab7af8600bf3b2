package linker

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tsalps/tsalps/dataplane/wasm"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// keepUnused is how long a module that no pipeline uses stays compiled, for the next attempt or revision.
const keepUnused = time.Minute

// compiledModule is a compiled module, or the wait for it.
type compiledModule struct {
	load   func() (*wasm.Module, error)
	users  int
	expiry *time.Timer
}

// hold keeps a module for as long as running lasts.
func (l *Linker) hold(running context.Context, hash string, store blob.Store) *compiledModule {
	l.lock.Lock()
	defer l.lock.Unlock()
	held := l.compiled[hash]
	if held == nil {
		held = &compiledModule{load: sync.OnceValues(func() (*wasm.Module, error) { return l.compile(hash, store) })}
		l.compiled[hash] = held
	}
	held.users++
	context.AfterFunc(running, func() {
		l.lock.Lock()
		defer l.lock.Unlock()
		if held.users--; held.users > 0 {
			return
		}
		if held.expiry == nil {
			held.expiry = time.AfterFunc(keepUnused, func() { l.expire(hash, held) })
		}
		held.expiry.Reset(keepUnused)
	})
	return held
}

func (l *Linker) expire(hash string, held *compiledModule) {
	l.lock.Lock()
	defer l.lock.Unlock()
	if held.users == 0 && l.compiled[hash] == held {
		delete(l.compiled, hash)
		go held.close()
	}
}

// forget lets the next attempt load a module anew.
func (l *Linker) forget(hash string, failed *compiledModule) {
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.compiled[hash] == failed {
		delete(l.compiled, hash)
	}
}

func (s *compiledModule) close() {
	if module, err := s.load(); err == nil {
		module.Close()
	}
}

func (l *Linker) compile(hash string, store blob.Store) (_ *wasm.Module, err error) {
	const fetchWithin = time.Minute
	binary := l.Binaries()[hash]
	if binary == nil {
		ctx, cancel := context.WithTimeout(context.Background(), fetchWithin)
		defer cancel()
		if binary, err = blob.GetModule(ctx, store, hash); errors.Is(err, blob.ErrNoModule) {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrStore, err)
		}
	}
	module, err := wasm.Load(context.Background(), binary, wasm.Compiler(""))
	if err != nil {
		return nil, fmt.Errorf("its module cannot be used: %w", err)
	}
	return module, nil
}
