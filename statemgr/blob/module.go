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

// modulesFolder holds the WebAssembly modules, once for each owner, so that clusters may share a store. A name is
// HASH.RANDOM.OWNER, or has no owner. It is random since the same module may come again after it has been deleted.
const modulesFolder = "modules/"

// ErrNoModule says that the store has no whole copy of a module.
var ErrNoModule = errors.New("its module is missing from the store, or damaged: apply the pipeline again with the tsalps command")

// ModuleHash returns the hash by which a module is known.
func ModuleHash(binary []byte) string { return fmt.Sprintf("%x", sha256.Sum256(binary)) }

// ModuleName returns a new name, with no owner, for the module with a hash.
func ModuleName(hash string) string { return modulesFolder + hash + "." + strings.ToLower(rand.Text()) }

// IsModule reports whether a blob is one, given its name.
func IsModule(name string) bool { return strings.HasPrefix(name, modulesFolder) }

func parseModuleName(name string) (hash, owner string) {
	hash, rest, _ := strings.Cut(strings.TrimPrefix(name, modulesFolder), ".")
	_, owner, _ = strings.Cut(rest, ".")
	return hash, owner
}

// PutModule stores a module, unless the store has a whole copy for that owner, which may be empty.
func PutModule(ctx context.Context, store Store, owner string, binary []byte) error {
	hash := ModuleHash(binary)
	if _, err := findModule(ctx, store, hash, func(of string) bool { return of == owner }); !errors.Is(err, ErrNoModule) {
		return err
	}
	return store.Put(ctx, strings.TrimSuffix(ModuleName(hash)+"."+owner, "."), binary)
}

// GetModule returns the module with a hash, whoever owns it.
func GetModule(ctx context.Context, store Store, hash string) ([]byte, error) {
	return findModule(ctx, store, hash, func(string) bool { return true })
}

func findModule(ctx context.Context, store Store, hash string, ownedBy func(owner string) bool) ([]byte, error) {
	names, err := store.List(ctx, modulesFolder+hash+".")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if _, owner := parseModuleName(name); !ownedBy(owner) {
			continue
		}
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

// SweepModules deletes the modules of one owner whose hashes are not used. No module may be put meanwhile.
func SweepModules(ctx context.Context, store Store, owner string, used map[string]bool) error {
	names, err := store.List(ctx, modulesFolder)
	for _, name := range names {
		if hash, of := parseModuleName(name); of == owner && !used[hash] {
			err = errors.Join(err, store.Delete(ctx, name))
		}
	}
	return err
}
