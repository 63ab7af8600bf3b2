package wasm

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tetratelabs/wazero"
)

// mostCached is how many compiled modules a cache keeps.
const mostCached = 8

// Engine is a way to run a module.
type Engine func() wazero.RuntimeConfig

// Interpreter starts soonest, and is for asking a module what it has.
func Interpreter() Engine { return wazero.NewRuntimeConfigInterpreter }

// Compiler makes machine code, which takes a second or two. It keeps that of the latest few modules in a directory, if given one.
func Compiler(cache string) Engine {
	return func() wazero.RuntimeConfig {
		config := wazero.NewRuntimeConfig()
		if cache == "" {
			return config
		}
		prune(cache)
		if kept, err := wazero.NewCompilationCacheWithDir(cache); err == nil {
			return config.WithCompilationCache(kept)
		}
		return config
	}
}

// prune makes room for one more module. wazero has a folder for each of its versions, and deletes nothing.
func prune(cache string) {
	files, _ := filepath.Glob(filepath.Join(cache, "wazero-*", "*"))
	written := map[string]time.Time{}
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			written[file] = info.ModTime()
		}
	}
	slices.SortFunc(files, func(a, b string) int { return written[b].Compare(written[a]) })
	for _, file := range files[min(len(files), mostCached-1):] {
		_ = os.Remove(file) // Another process may be quicker.
	}
}
