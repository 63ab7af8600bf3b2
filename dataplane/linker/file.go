package linker

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/tsalps/tsalps/dataplane/wasm"
	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// file is a module as a parser sees it.
type file struct {
	hash   string
	binary []byte
	module *wasm.Module
}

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
