package linker

import (
	"errors"
	"os"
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

func TestADamagedModuleIsNeverLoadedAndAnApplyMendsIt(t *testing.T) {
	dir, binary := t.TempDir(), []byte("no module")
	store, _ := blob.Open(dir)
	linker, _ := New(nil)
	link := func() error { return linker.Link(t.Context(), &code.Scope{Hash: blob.ModuleHash(binary)}, store, "") }
	if err := blob.PutModule(t.Context(), store, binary); err != nil {
		t.Fatal(err)
	}
	stored, _ := filepath.Glob(filepath.Join(dir, "modules", "*"))
	if err := errors.Join(os.WriteFile(stored[0], []byte("no nodule"), 0o600), link()); !errors.Is(err, blob.ErrNoModule) {
		t.Fatal(err)
	}
	err := errors.Join(blob.PutModule(t.Context(), store, binary), link())
	if err == nil || !strings.Contains(err.Error(), "it is no WebAssembly module") {
		t.Fatal(err)
	}
}
