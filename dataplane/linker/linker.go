// Package linker finds the code that pipelines call: that of the program, and that of WebAssembly modules, which it loads once.
package linker

import (
	"context"
	"errors"
	"sync"

	"github.com/tsalps/tsalps/dataplane/wasm"
	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// Linker is the code of one process. It is safe for concurrent use.
type Linker struct {
	program code.Library
	// WillRun says that the modules which are read will also run here, so they are compiled at once. Set it before any is read.
	WillRun bool

	lock sync.Mutex
	// files holds the modules that have been read, by path, and compiled those that run, by hash.
	files    map[string]*file
	compiled map[string]*compiledModule
}

// New returns the linker of a program with these units, or what is wrong with one of them.
func New(program code.Library) (*Linker, error) {
	return &Linker{program: program, files: map[string]*file{}, compiled: map[string]*compiledModule{}}, program.Check()
}

// Program implements code.Provider.
func (l *Linker) Program() code.Library { return l.program }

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
