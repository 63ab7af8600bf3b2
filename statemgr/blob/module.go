package blob

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// modulesFolder holds the WebAssembly modules, each once. A name is the module's hash, a dot, and
// something random, since the same module may come again after it has been deleted.
const modulesFolder = "modules/"

// ErrNoModule says that the store has no whole copy of a module.
var ErrNoModule = errors.New("its module is missing from the store, or damaged: apply the pipeline again with the tsalps command")

// ModuleHash returns the hash by which a module is known.
func ModuleHash(binary []byte) string { return fmt.Sprintf("%x", sha256.Sum256(binary)) }

// ModuleName returns a new name for the module with a hash.
func ModuleName(hash string) string { return modulesFolder + hash + "." + strings.ToLower(rand.Text()) }

// PutModule stores a module, unless the store has it whole.
func PutModule(ctx context.Context, store Store, binary []byte) error {
	hash := ModuleHash(binary)
	if _, err := GetModule(ctx, store, hash); !errors.Is(err, ErrNoModule) {
		return err
	}
	return store.Put(ctx, ModuleName(hash), binary)
}

// GetModule returns the module with a hash.
func GetModule(ctx context.Context, store Store, hash string) ([]byte, error) {
	names, err := store.List(ctx, modulesFolder+hash+".")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		binary, err := store.Get(ctx, name, func(binary []byte) error {
			if ModuleHash(binary) != hash {
				return ErrNoModule
			}
			return nil
		})
		if !errors.Is(err, ErrNoModule) && !errors.Is(err, fs.ErrNotExist) {
			return binary, err
		}
	}
	return nil, ErrNoModule
}

// SweepModules deletes the modules whose hashes are not used. No module may be put meanwhile.
func SweepModules(ctx context.Context, store Store, used map[string]bool) error {
	names, err := store.List(ctx, modulesFolder)
	for _, name := range names {
		if hash, _, _ := strings.Cut(strings.TrimPrefix(name, modulesFolder), "."); !used[hash] {
			err = errors.Join(err, store.Delete(ctx, name))
		}
	}
	return err
}
