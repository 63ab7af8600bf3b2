package wasm

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/unix"

	"github.com/tsalps/tsalps/operator/abi"
	"github.com/tsalps/tsalps/pipeline/code"
)

const (
	initializer = "_initialize"
	// mostPrintedBytes is what is kept of the standard error of a call, where Go says why it gives up.
	mostPrintedBytes = 2 << 10
	// longestTick is the most that counts of the time between two ticks. Any more was spent waiting for a core.
	longestTick = 20 * time.Millisecond
)

// errProtocol, like every error of a call, goes on a sentence about the code.
var errProtocol = errors.New("gave an answer that package operator cannot have made")

// instance is a module with its own memory. It serves one call at a time.
type instance struct {
	module         api.Module
	reserve, serve api.Function
	// memory is mapped apart from the heap, at its largest size, so that it grows in place and is given back at once.
	memory []byte
	// progress is the address of the code.Progress, or 0 until that is known.
	progress uint32
	// own is the context of all its calls, by which tick finds it.
	own context.Context

	request []byte
	watch
}

// watch is what is known of the call at hand.
type watch struct {
	wanted   context.Context
	patience time.Duration
	// spent is the time for the record at, up to ticked. moves is how often the module may still go on to another.
	at     code.Progress
	spent  time.Duration
	ticked time.Time
	moves  int
	// stopped is why the call was cut short.
	stopped error
	printed []byte
}

type instanceKey struct{}

func (m *Module) instantiate(wanted context.Context) (_ *instance, err error) {
	i := &instance{watch: watch{wanted: wanted, patience: m.patience, ticked: time.Now()}}
	if i.memory, err = unix.Mmap(-1, 0, mostMemory, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON); err != nil {
		return nil, fmt.Errorf("got no memory: %w", err)
	}
	i.own = experimental.WithMemoryAllocator(context.WithValue(context.Background(), instanceKey{}, i), i)
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions(initializer).WithStderr(i)
	var address uint64
	if i.module, err = m.runtime.InstantiateModule(i.own, m.compiled, config); err != nil {
		err = i.explain(err)
	} else {
		i.reserve, i.serve = i.module.ExportedFunction(abi.Reserve), i.module.ExportedFunction(abi.Serve)
		address, err = i.invoke(i.module.ExportedFunction(abi.Progress), 0)
	}
	if err != nil {
		i.close()
		return nil, err
	}
	i.progress = uint32(address)
	return i, nil
}

// Allocate implements experimental.MemoryAllocator.
func (i *instance) Allocate(_, _ uint64) experimental.LinearMemory { return i }

// Reallocate implements experimental.LinearMemory.
func (i *instance) Reallocate(size uint64) []byte {
	i.memory = i.memory[:size]
	return i.memory
}

// Free implements experimental.LinearMemory. It leaves the memory to close, since that of a module that has exited is still read.
func (*instance) Free() {}

// Write takes the module's standard error.
func (i *instance) Write(text []byte) (int, error) {
	i.printed = append(i.printed, text[:min(len(text), mostPrintedBytes)]...)
	if cause := strings.Index(string(i.printed), "fatal error: "); cause >= 0 {
		i.printed = i.printed[cause:min(len(i.printed), cause+mostPrintedBytes)]
	} else {
		i.printed = i.printed[max(len(i.printed)-mostPrintedBytes, 0):]
	}
	return len(text), nil
}

func (i *instance) close() {
	if i.module != nil {
		_ = i.module.Close(context.Background()) // It has no files to close.
	}
	_ = unix.Munmap(i.memory[:mostMemory]) // It fails only on bad arguments.
}

// exchange returns the answer to a request. After an error the instance is of no more use.
func (i *instance) exchange(s *session, call *code.Call, request *abi.Message) (abi.Message, error) {
	i.watch = watch{wanted: s.wanted, patience: s.module.patience, ticked: time.Now(), moves: 2}
	for b := range request.Batches {
		i.moves += 2 * request.Batches[b].Rows
	}
	i.request = request.Encode(i.request[:0])
	address, err := i.invoke(i.reserve, uint64(len(i.request)))
	if err != nil {
		return abi.Message{}, err
	}
	copy(i.view(uint32(address), uint32(len(i.request))), i.request)
	place, err := i.invoke(i.serve, 0)
	if call.At = i.reached(); err != nil {
		return abi.Message{}, err
	}
	answer, err := abi.Decode(i.view(uint32(place>>32), uint32(place)), call.Arena)
	switch {
	case err != nil:
		return answer, errProtocol
	case answer.Note != nil && answer.Note.Crash != "":
		return answer, errors.New(answer.Note.Crash)
	default:
		return answer, nil
	}
}

func (i *instance) invoke(function api.Function, argument uint64) (uint64, error) {
	stack := []uint64{argument}
	if err := function.CallWithStack(i.own, stack); err != nil {
		return 0, i.explain(err)
	}
	return stack[0], nil
}

// view returns nil for a stretch that is not all in memory.
func (i *instance) view(address, length uint32) []byte {
	if uint64(address)+uint64(length) > uint64(len(i.memory)) {
		return nil
	}
	return i.memory[address:][:length]
}

func (i *instance) reached() code.Progress {
	at := i.view(i.progress, 8)
	if at == nil || i.progress == 0 {
		return code.Progress{Row: -1, Key: -1}
	}
	return code.Progress{Row: int32(binary.LittleEndian.Uint32(at)), Key: int32(binary.LittleEndian.Uint32(at[4:]))}
}

func (i *instance) explain(err error) error {
	printed := string(i.printed)
	switch cause, fatal := strings.CutPrefix(printed, "fatal error: "); {
	case i.stopped != nil:
		return i.stopped
	case fatal && strings.Contains(firstLine(cause), "out of memory"):
		return fmt.Errorf("needed more than the %d MiB of memory that a module has", mostMemory>>20)
	case fatal:
		return errors.New("crashed: " + firstLine(cause))
	}
	if _, cause, panicked := strings.Cut(printed, "panic: "); panicked {
		return errors.New("panicked: " + firstLine(cause))
	}
	return errors.New("crashed: " + firstLine(err.Error()))
}

// tick is what a module calls when its fuel runs out. It stops the module by a panic, which wazero makes an error.
func tick(own context.Context, _ []uint64) {
	i := own.Value(instanceKey{}).(*instance)
	now := time.Now()
	i.spent, i.ticked = i.spent+min(now.Sub(i.ticked), longestTick), now
	if at := i.reached(); at != i.at && i.moves > 0 {
		i.at, i.spent, i.moves = at, 0, i.moves-1
	}
	switch {
	case i.wanted.Err() != nil:
		i.stopped = errors.New("was stopped")
	case i.spent > i.patience:
		i.stopped = fmt.Errorf("did not return within %v", i.patience)
	default:
		return
	}
	panic(i.stopped)
}
