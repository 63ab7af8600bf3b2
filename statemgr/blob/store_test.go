package blob

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func open(tb testing.TB, location string) Store {
	tb.Helper()
	store, err := Open(location)
	must(tb, err)
	return store
}

func wantNames(t *testing.T, store Store, prefix string, want ...string) {
	t.Helper()
	if got, err := store.List(t.Context(), prefix); err != nil || !slices.Equal(got, want) {
		t.Fatalf("list %q: got %v, %v; want %v", prefix, got, err, want)
	}
}

func wantBlob(t *testing.T, store Store, name, want string) {
	t.Helper()
	if got, err := store.Get(t.Context(), name, nil); err != nil || string(got) != want {
		t.Fatalf("get %s: got %d bytes, %v; want %d", name, len(got), err, len(want))
	}
}

// testContract holds an empty store to the promises of Store, against a map.
func testContract(t *testing.T, store Store) {
	t.Helper()
	ctx, random, twin := t.Context(), rand.New(rand.NewPCG(1, 2)), map[string]string{}
	for i := range 40 {
		name := fmt.Sprintf("%s/%d.x", []string{"p", "p-1", "q"}[random.IntN(3)], i)
		twin[name] = strings.Repeat(name, i%4*random.IntN(9000))
		must(t, store.Put(ctx, name, []byte(twin[name])))
		names := slices.Sorted(maps.Keys(twin))
		name = names[random.IntN(len(names))]
		wantBlob(t, store, name, twin[name])
		must(t, store.Put(ctx, name, []byte(twin[name])))
		if random.IntN(3) == 0 {
			delete(twin, name)
			must(t, errors.Join(store.Delete(ctx, name), store.Delete(ctx, name)))
			if _, err := store.Get(ctx, "p/never", nil); !errors.Is(err, fs.ErrNotExist) {
				t.Fatalf("a missing blob: %v", err)
			}
		}
	}
	names := slices.Sorted(maps.Keys(twin))
	for _, prefix := range []string{"", "p", "p/", "q/1", "r"} {
		want := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasPrefix(name, prefix) })
		wantNames(t, store, prefix, want...)
	}
	refusal := errors.New("refused")
	if _, err := store.Get(ctx, names[0], func([]byte) error { return refusal }); !errors.Is(err, refusal) {
		t.Errorf("a refused blob: %v", err)
	}
	for _, name := range []string{"", "p", "p/", "/x", "../x", "p/..", "p/a/b", "p/a b", ".drafts/x"} {
		_, err := store.Get(ctx, name, nil)
		if err == nil || errors.Is(err, fs.ErrNotExist) || store.Put(ctx, name, nil) == nil || store.Delete(ctx, name) == nil {
			t.Errorf("the name %q was taken", name)
		}
	}
	must(t, DeleteAll(ctx, store, "p"))
	wantNames(t, store, "", slices.DeleteFunc(names, func(n string) bool { return n[0] == 'p' })...)
}

func TestDirectoryKeepsTheContract(t *testing.T) { testContract(t, open(t, "file://"+t.TempDir())) }

func TestDirectoryIsPrivateAndLeavesNothingBehind(t *testing.T) {
	root := filepath.Join(t.TempDir(), "store")
	store := open(t, root)
	abandoned, active := filepath.Join(root, draftsFolder, "abandoned"), filepath.Join(root, draftsFolder, "active")
	must(t, errors.Join(os.WriteFile(abandoned, nil, 0o600), os.WriteFile(active, nil, 0o600)))
	must(t, os.Chtimes(abandoned, time.Time{}, time.Now().Add(-draftLifetime)))
	must(t, errors.Join(store.Put(t.Context(), "p/a", nil), store.Put(t.Context(), "q/a", nil), store.Delete(t.Context(), "q/a")))
	var got []string
	must(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		got = append(got, fmt.Sprintf("%s %o", strings.TrimPrefix(path, root), info.Mode().Perm()))
		return err
	}))
	if want := []string{" 700", "/.drafts 700", "/.drafts/active 600", "/p 700", "/p/a 600"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDirectoryWritesWhileItsFolderComesAndGoes(t *testing.T) {
	store := open(t, t.TempDir())
	var writers sync.WaitGroup
	for i := range 3 {
		writers.Go(func() {
			for j := range 40 {
				name := fmt.Sprintf("p/%d-%d", i, j)
				err := store.Put(t.Context(), name, []byte(name))
				got, getErr := store.Get(t.Context(), name, nil)
				if err = errors.Join(err, getErr, store.Delete(t.Context(), name)); err != nil || !bytes.Equal(got, []byte(name)) {
					t.Errorf("got %q, %v", got, err)
				}
			}
		})
	}
	writers.Wait()
}

// useKeys keeps the machine's own AWS settings out of a test.
func useKeys(t *testing.T, id, secret string) {
	t.Helper()
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("AWS_ACCESS_KEY_ID", id)
	t.Setenv("AWS_SECRET_ACCESS_KEY", secret)
}

func TestBadLocationsAreRefusedWithoutAnEcho(t *testing.T) {
	useKeys(t, "", "")
	for location, want := range map[string]string{
		"":                               "not named",
		"s3://me:hunter2@bucket/p":       "must not hold",
		"s3://me:12/hunter2@bucket/p":    "must not hold",
		"s3://bucket:hunter2/p":          "malformed",
		"s3://bucket/p?secret=hunter2":   "only the parameters",
		"s3:///p":                        "s3://BUCKET/PREFIX",
		"ftp://127.0.0.1/hunter2":        "must be a directory",
		"s3://bucket?endpoint=127.0.0.1": "needs credentials",
		"s3://bucket?endpoint=http://me:hunter2%40127.0.0.1": "must not hold",
		"s3://bucket?endpoint=http://127.0.0.1/hunter2":      "HOST[:PORT]",
	} {
		if _, err := Open(location); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", location, err, want)
		}
	}
}
