// Package wasm runs users' WebAssembly modules in a sandbox, on wazero.
//
// A module has no files, network, environment or real clock, and its randomness is the same each time. Its state crosses
// with each batch, so a few instances serve all pipelines, and one that has crashed is simply thrown away.
package wasm

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/tsalps/tsalps/operator/abi"
	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

const (
	// MaxModuleBytes is the size of the largest module.
	MaxModuleBytes = 32 << 20
	// mostMemory bounds that of an instance, and one that has grown beyond keptMemory serves no further call.
	mostMemory, keptMemory = abi.MaxMemory, 96 << 20
	pageBytes              = 64 << 10
	// recordTime is how long a module may compute for one record.
	recordTime = 5 * time.Second
)

// Module is a loaded module. It is safe for concurrent use.
type Module struct {
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
	units    []abi.Description
	patience time.Duration
	// places has an element for each instance at work. There are more than one pipeline can take.
	places chan struct{}

	lock sync.Mutex
	idle []*instance
}

// Load checks and compiles a module. Its error goes on a sentence about the file.
func Load(ctx context.Context, binary []byte, engine Engine) (*Module, error) {
	m, err := newModule(ctx, binary, engine)
	if err != nil {
		return nil, err
	}
	if err := m.describe(ctx); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

// newModule runs none of the module's code.
func newModule(ctx context.Context, binary []byte, engine Engine) (*Module, error) {
	if len(binary) > MaxModuleBytes {
		return nil, fmt.Errorf("it is larger than %d MiB", MaxModuleBytes>>20)
	}
	m := &Module{
		runtime:  wazero.NewRuntimeWithConfig(ctx, engine().WithMemoryLimitPages(mostMemory/pageBytes).WithDebugInfoEnabled(false)),
		patience: recordTime, places: make(chan struct{}, 2*share()+2),
	}
	if err := m.compile(ctx, binary); err != nil {
		m.Close()
		return nil, fmt.Errorf("%w; build one with GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared", err)
	}
	return m, nil
}

// share is how many instances one pipeline may have at work.
func share() int { return runtime.GOMAXPROCS(0) }

func (m *Module) compile(ctx context.Context, binary []byte) (err error) {
	if binary, err = rewrite(binary); err != nil {
		return err
	}
	if _, err := wasi_snapshot_preview1.Instantiate(ctx, m.runtime); err != nil {
		return err
	}
	host := m.runtime.NewHostModuleBuilder(abi.Host)
	if _, err := host.NewFunctionBuilder().WithGoFunction(api.GoFunc(tick), nil, nil).Export(abi.Tick).Instantiate(ctx); err != nil {
		return err
	}
	if m.compiled, err = m.runtime.CompileModule(experimental.WithCompilationWorkers(ctx, share()), binary); err != nil {
		return fmt.Errorf("it is damaged: %s", firstLine(err.Error()))
	}
	exports := m.compiled.ExportedFunctions()
	switch {
	case exports[abi.Reserve] == nil || exports[abi.Serve] == nil || exports[abi.Progress] == nil:
		return errForeign
	case exports[initializer] == nil:
		return errors.New("it is a program, and no library")
	default:
		return nil
	}
}

func (m *Module) describe(ctx context.Context) error {
	answer, err := m.session(ctx).try(code.NewCall(new(record.Arena)), &abi.Message{Verb: abi.Describe})
	switch {
	case err != nil:
		return fmt.Errorf("as it started, it %w", err)
	case answer.Note != nil && answer.Note.Refusal != "":
		return errors.New(answer.Note.Refusal)
	case answer.Note == nil || len(answer.Note.Units) == 0:
		return errors.New("it exports nothing; call operator.Export from an init function, since main never runs")
	case slices.ContainsFunc(answer.Note.Units, func(unit abi.Description) bool { return uint(unit.Width) > abi.MaxWidth }):
		return fmt.Errorf("as it started, it %w", errProtocol)
	}
	m.units = answer.Note.Units
	return m.Units(ctx).Check()
}

// Units returns the module's units for one pipeline, whose calls end when ctx does.
func (m *Module) Units(ctx context.Context) code.Library {
	shared := m.session(ctx)
	units := make(code.Library, len(m.units))
	for number, described := range m.units {
		u := unit{session: shared, number: uint32(number), Description: described}
		switch units[number].Signature = described.Signature; described.Kind {
		case code.FunctionKind:
			units[number].Code = &remoteFunction{u}
		case code.AggregateKind:
			units[number].Code = &remoteAggregate{u}
		case code.OperatorKind:
			units[number].Code = remoteOperator{unit: u}
		}
	}
	return units
}

// Close frees the module, once the calls under way have returned. Their contexts should have ended.
func (m *Module) Close() {
	for range cap(m.places) {
		m.places <- struct{}{}
	}
	for _, idle := range m.idle {
		idle.close()
	}
	if m.compiled != nil {
		_ = m.compiled.Close(context.Background()) // A runtime leaves that to its cache.
	}
	_ = m.runtime.Close(context.Background()) // It has no files to close.
}

// borrow returns an idle instance, or nil.
func (m *Module) borrow() (idle *instance) {
	m.lock.Lock()
	defer m.lock.Unlock()
	if last := len(m.idle) - 1; last >= 0 {
		idle, m.idle = m.idle[last], m.idle[:last]
	}
	return idle
}

func (m *Module) giveBack(used *instance) {
	m.lock.Lock()
	defer m.lock.Unlock()
	if len(used.memory) > keptMemory {
		used.close()
	} else {
		m.idle = append(m.idle, used)
	}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return fmt.Sprintf("%.300s", line)
}
