package linker

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/operator"
	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/statemgr/blob"
)

func TestCodeThatIsMissingOrOfAnotherVersionIsNamed(t *testing.T) {
	applied := operator.Function("f", func(x int64) (int64, error) { return x, nil })
	for want, program := range map[string]code.Library{
		`worker w1 does not have the function "f"`: nil,
		`worker w1 has another version of the function "f", f(x string) giving f string, than`: {
			operator.Function("f", func(x string) (string, error) { return x, nil }),
		},
	} {
		linker, _ := New(program)
		err := linker.Link(t.Context(), &code.Scope{Uses: []*code.Use{{Signature: applied.Signature}}}, nil, "worker w1")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAModuleThatWillRunHereIsLoadedOnceAndCached(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "words.wasm")
	build := exec.CommandContext(t.Context(), "go", "build", "-buildmode=c-shared", "-o", path, "../../examples/wordcount/wasm")
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if said, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CACHE_HOME", dir)
	linker, _ := New(nil)
	defer linker.Close()
	linker.WillRun = true
	hash, units, err := linker.Module(path)
	if err != nil {
		t.Fatal(err)
	}
	use := &code.Use{Signature: units[0].Signature}
	if err := linker.Link(t.Context(), &code.Scope{Hash: hash, Uses: []*code.Use{use}}, nil, ""); err != nil || use.Code == nil {
		t.Fatal("it has no code: ", err)
	}
	cache, _ := os.UserCacheDir()
	if cached, _ := filepath.Glob(filepath.Join(cache, "tsalps", "wasm", "*", "*")); len(cached) == 0 || len(linker.compiled) > 0 {
		t.Fatalf("the cache has %v, and %d modules were loaded again", cached, len(linker.compiled))
	}
}

func TestADamagedModuleIsNeverLoadedAndAnApplyMendsIt(t *testing.T) {
	dir, binary := t.TempDir(), []byte("no module")
	store, _ := blob.Open(dir)
	linker, _ := New(nil)
	link := func() error { return linker.Link(t.Context(), &code.Scope{Hash: blob.ModuleHash(binary)}, store, "") }
	if err := blob.PutModule(t.Context(), store, "", binary); err != nil {
		t.Fatal(err)
	}
	stored, _ := filepath.Glob(filepath.Join(dir, "modules", "*"))
	if err := errors.Join(os.WriteFile(stored[0], []byte("no nodule"), 0o600), link()); !errors.Is(err, blob.ErrNoModule) {
		t.Fatal(err)
	}
	err := errors.Join(blob.PutModule(t.Context(), store, "", binary), link())
	if err == nil || !strings.Contains(err.Error(), "it is no WebAssembly module") {
		t.Fatal(err)
	}
}
