//go:build !race

// The race detector makes wazero's compiler take a minute, and cannot see into the code that it makes.

package wasm

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane/wasm/testdata/units"
	"github.com/tsalps/tsalps/operator"
	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

func TestModule(t *testing.T) {
	path := filepath.Join(t.TempDir(), "module.wasm")
	build := exec.Command("go", "build", "-buildmode=c-shared", "-o", path, "./testdata/module")
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if said, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	binary, _ := os.ReadFile(path)
	module, err := Load(t.Context(), binary, Compiler(""))
	if err != nil {
		t.Fatal(err)
	}
	defer module.Close()

	t.Run("does what its code does natively", func(t *testing.T) { checkAgainstNative(t, module) })
	t.Run("is told from native code", func(t *testing.T) {
		for i, unit := range module.Units(t.Context()) {
			if !Runs(unit.Code) || Runs(units.All()[i].Code) {
				t.Error(unit.Title())
			}
		}
	})
	t.Run("sees nothing of the machine", func(t *testing.T) {
		if got := apply(module.Units(t.Context()), "obey", "look"); got[0] != `{x: "true 0 2022"}` {
			t.Fatal(got)
		}
	})
	t.Run("refuses bad settings", func(t *testing.T) {
		use := code.Use{Signature: units.All()[4].Signature, Given: `{"after":-1}`}
		if err := use.Link(module.Units(t.Context()), ""); err == nil || !strings.Contains(err.Error(), "after is negative") {
			t.Fatal(err)
		}
	})
	t.Run("names the record that it fails on", func(t *testing.T) { checkCrashes(t, module) })
	t.Run("stops with its pipeline", func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		defer cancel()
		if got := crashOf(func(call *code.Call) { process(module.Units(ctx), call, "loop") }); !strings.Contains(got, "was stopped") {
			t.Fatal(got)
		}
	})
	t.Run("is refused if it is cut short", func(t *testing.T) {
		_, err := Load(t.Context(), binary[:len(binary)/2], Interpreter())
		if err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Fatal(err)
		}
	})
}

func checkAgainstNative(t *testing.T, module *Module) {
	t.Helper()
	var pipelines sync.WaitGroup
	for seed := range uint64(12) {
		pipelines.Go(func() {
			if got, want := exercise(module.Units(t.Context()), seed), exercise(units.All(), seed); !slices.Equal(got, want) {
				t.Errorf("seed %d gave\n%q, and natively\n%q", seed, got, want)
			}
		})
	}
	if pipelines.Wait(); len(module.idle) > cap(module.places) {
		t.Errorf("there are %d instances", len(module.idle))
	}
}

func checkCrashes(t *testing.T, module *Module) {
	t.Helper()
	for order, want := range map[string]string{
		"panic": "panicked: told to (units.go:", "exit": "crashed: module closed with exit_code(3)", "block": "deadlock",
		"loop": "did not return within", "recurse": "did not return within", "wipe": "did not return within",
		"hoard": "needed more than the 256 MiB",
	} {
		library := module.Units(t.Context())
		// The last crash took an instance with it, and the start of the next must not count against a short patience.
		module.patience = time.Minute
		if apply(library, "fields", "a"); strings.Contains(want, "return") {
			module.patience = 100 * time.Millisecond
		}
		if got := crashOf(func(call *code.Call) { process(library, call, "a", "b", order, "c") }); !strings.Contains(got, want) ||
			!strings.HasSuffix(got, "row 2") {
			t.Errorf("%s: %s", order, got)
		}
	}
	module.patience = recordTime
	states := module.Units(t.Context()).Find(code.AggregateKind, "longest").Code.(code.Aggregate).NewStates()
	states.Resize(1)
	got := crashOf(func(call *code.Call) { states.Add(call, []uint32{0, 0}, texts("a", "panic")) })
	if !strings.HasSuffix(got, "row 1") {
		t.Error(got)
	}
}

func crashOf(work func(*code.Call)) (message string) {
	defer func() { message = fmt.Sprint(recover()) }()
	call := code.NewCall(new(record.Arena))
	defer new(code.Use).Guard(call, func(at code.Progress) string { return fmt.Sprint("row ", at.Row) })
	work(call)
	return ""
}

func texts(values ...string) *record.Batch {
	type row struct{ X string }
	binding, _ := operator.Bind[row](false)
	var rows []row
	for _, value := range values {
		rows = append(rows, row{value})
	}
	batch, _ := binding.Batch(rows, new(record.Arena))
	return &batch
}

func spell(column record.Column, failures []code.Failure) (rows []string) {
	for row := range max(len(column.Spans), len(column.Ints)) {
		rows = append(rows, code.Spell(record.Schema{{Name: "x"}}, []record.Column{column}, row))
	}
	for _, item := range column.Items {
		rows = append(rows, string(column.Text[item.Start:item.End]))
	}
	return append(rows, fmt.Sprint(failures))
}

func apply(library code.Library, name string, values ...string) []string {
	function := library.Find(code.FunctionKind, name).Code.(code.Function)
	return spell(function.Apply(code.NewCall(new(record.Arena)), texts(values...), nil))
}

// process gives the operator two keys, twice, with the state of the first time.
func process(library code.Library, call *code.Call, words ...string) (seen []string) {
	configured, _ := library.Find(code.OperatorKind, "recall").Code.(code.Configurable).Configure(`{"after":3}`)
	turn := code.Turn{States: texts("", "").Columns[0], Records: *texts(words...), Ends: []uint32{1, uint32(len(words))}}
	for round := range int64(2) {
		turn.Records.Times = nil
		for row := range int64(len(words)) {
			turn.Records.Times = append(turn.Records.Times, 100*round+row)
		}
		turn.Nows, turn.Ended = slices.Repeat(turn.Records.Times[len(words)-1:], 2), []bool{round == 1, false}
		outcome := configured.(code.Operator).Process(call, &turn)
		turn.States = outcome.States
		seen = append(append(seen, spell(outcome.Rows.Columns[0], outcome.Failures)...),
			fmt.Sprint(outcome.Wakes, outcome.Causes, outcome.Rows.Times))
	}
	return seen
}

// exercise returns all that the units make of some random words.
func exercise(library code.Library, seed uint64) []string {
	const groups = 5
	random, call := rand.New(rand.NewPCG(seed, 0)), code.NewCall(new(record.Arena))
	words, homes := []string{"yield"}, []uint32{0}
	for range 40 {
		words = append(words, []string{"", "fail", "a b", "é", strings.Repeat("x", random.IntN(30))}[random.IntN(5)])
		homes = append(homes, random.Uint32N(groups-1))
	}
	seen := slices.Concat(apply(library, "obey", append(words, "panic", "z")...), apply(library, "fields", words...),
		process(library, call, words...))
	for _, name := range []string{"longest", "set"} {
		aggregate := library.Find(code.AggregateKind, name).Code.(code.Aggregate)
		partial, whole := aggregate.NewStates(), aggregate.NewStates()
		partial.Resize(groups)
		whole.Resize(groups)
		partial.Add(call, homes, texts(words...))
		exported := partial.Export(call, []uint32{0, 1, 2, 3, 4})
		whole.Merge(call, []uint32{1, 1, 0, 2, 3}, &exported)
		whole.Fold(call, []uint32{4, 3}, []uint32{2, 4})
		exported = whole.Export(call, []uint32{4, 3, 2, 1, 0, 0})
		seen = append(seen, spell(aggregate.Results(call, &exported))...)
	}
	return seen
}
