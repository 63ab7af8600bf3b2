// Package linker finds the code that pipelines call: that of the program, and that of WebAssembly modules, which it loads once.
package linker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/tsalps/tsalps/dataplane/wasm"
	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// lingering is how long a module that no pipeline uses stays compiled, for the next attempt or revision.
const lingering = time.Minute

// Linker is the code of one process. It is safe for concurrent use.
type Linker struct {
	program code.Library
	// WillRun says that the modules which are read will also run here, so they are compiled at once. Set it before any is read.
	WillRun bool

	lock sync.Mutex
	// files holds the modules that have been read, by path, and compiled those that run, by hash.
	files    map[string]*file
	compiled map[string]*shared
}

// file is a module as a parser sees it.
type file struct {
	hash   string
	binary []byte
	module *wasm.Module
}

// shared is a compiled module, or the wait for it.
type shared struct {
	load   func() (*wasm.Module, error)
	users  int
	expiry *time.Timer
}

// New returns the linker of a program with these units, or what is wrong with one of them.
func New(program code.Library) (*Linker, error) {
	return &Linker{program: program, files: map[string]*file{}, compiled: map[string]*shared{}}, program.Check()
}

// Program implements code.Provider.
func (l *Linker) Program() code.Library { return l.program }

// Module implements code.Provider. It reads each file once.
func (l *Linker) Module(path string) (hash string, units code.Library, err error) {
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.files[path] == nil {
		read, err := l.readFile(path)
		if err != nil {
			return "", nil, err
		}
		l.files[path] = read
	}
	return l.files[path].hash, l.files[path].module.Units(context.Background()), nil
}

func (l *Linker) readFile(path string) (*file, error) {
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer opened.Close() //nolint:errcheck // It was only read.
	binary, err := io.ReadAll(io.LimitReader(opened, wasm.MaxModuleBytes+1))
	if err != nil {
		return nil, err
	}
	module, err := l.loadRead(binary)
	return &file{hash: blob.ModuleHash(binary), binary: binary, module: module}, err
}

func (l *Linker) loadRead(binary []byte) (*wasm.Module, error) {
	if !l.WillRun {
		return wasm.Load(context.Background(), binary, wasm.Interpreter())
	}
	// A module of this machine is likely to be run again. A cache that is damaged or cannot be written only costs time.
	if cache, err := os.UserCacheDir(); err == nil {
		if module, err := wasm.Load(context.Background(), binary, wasm.Compiler(filepath.Join(cache, "tsalps", "wasm"))); err == nil {
			return module, nil
		}
	}
	return wasm.Load(context.Background(), binary, wasm.Compiler(""))
}

// Binaries returns the modules that have been read, by hash.
func (l *Linker) Binaries() map[string][]byte {
	l.lock.Lock()
	defer l.lock.Unlock()
	binaries := map[string][]byte{}
	for _, read := range l.files {
		binaries[read.hash] = read.binary
	}
	return binaries
}

// Close frees the modules, which nothing may use any more.
func (l *Linker) Close() {
	l.lock.Lock()
	defer l.lock.Unlock()
	for _, read := range l.files {
		read.module.Close()
	}
	for _, compiled := range l.compiled {
		go compiled.close()
	}
	clear(l.files)
	clear(l.compiled)
}

// ErrStore is wrapped by the error of a store that may well answer later.
var ErrStore = errors.New("its module cannot be fetched")

// Link gives each of a pipeline's uses its code, for as long as running lasts.
// A module that this process has not read comes from store. where names the process in errors.
func (l *Linker) Link(running context.Context, calls *code.Scope, store blob.Store, where string) error {
	var module code.Library
	if calls.Hash != "" {
		loaded, err := l.find(running, calls.Hash, store)
		if err != nil {
			return err
		}
		module = loaded.Units(running)
	}
	for _, use := range calls.Uses {
		library := l.program
		if module.Find(use.Kind, use.Name) != nil {
			library = module
		}
		if err := use.Link(library, where); err != nil {
			return err
		}
	}
	return nil
}

// find returns a module that is compiled.
func (l *Linker) find(running context.Context, hash string, store blob.Store) (*wasm.Module, error) {
	if read := l.fileOf(hash); read != nil && l.WillRun {
		return read.module, nil
	}
	held := l.hold(running, hash, store)
	module, err := held.load()
	if err != nil {
		l.forget(hash, held)
	}
	return module, err
}

// fileOf returns nil for a module that this process has not read.
func (l *Linker) fileOf(hash string) *file {
	l.lock.Lock()
	defer l.lock.Unlock()
	for _, read := range l.files {
		if read.hash == hash {
			return read
		}
	}
	return nil
}

// hold keeps a module for as long as running lasts.
func (l *Linker) hold(running context.Context, hash string, store blob.Store) *shared {
	l.lock.Lock()
	defer l.lock.Unlock()
	held := l.compiled[hash]
	if held == nil {
		held = &shared{load: sync.OnceValues(func() (*wasm.Module, error) { return l.compile(hash, store) })}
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
			held.expiry = time.AfterFunc(lingering, func() { l.expire(hash, held) })
		}
		held.expiry.Reset(lingering)
	})
	return held
}

func (l *Linker) expire(hash string, held *shared) {
	l.lock.Lock()
	defer l.lock.Unlock()
	if held.users == 0 && l.compiled[hash] == held {
		delete(l.compiled, hash)
		go held.close()
	}
}

// forget lets the next attempt load a module anew.
func (l *Linker) forget(hash string, failed *shared) {
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.compiled[hash] == failed {
		delete(l.compiled, hash)
	}
}

func (s *shared) close() {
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
