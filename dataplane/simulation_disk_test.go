package dataplane

import (
	"context"
	"errors"
	"slices"
	"testing/synctest"

	"github.com/tsalps/tsalps/statemgr"
)

var errDiskFailed = errors.New("the disk has failed")

// simDisk takes the place of Pebble. Like the store, it may fail.
type simDisk struct{ *simulation }

func (d simDisk) Create() (statemgr.File, error) { return &simFile{simDisk: d}, d.fate() }
func (simDisk) Close()                           {}

func (d simDisk) fate() error {
	if d.random.Float64() < d.lossRate/10 {
		d.note("disk errors", d.Running().Name)
		return errDiskFailed
	}
	return nil
}

type simFile struct {
	simDisk
	values          [][]byte
	sealed, removed bool
}

func (f *simFile) Append(value []byte) (uint32, error) {
	if f.sealed {
		f.failf("a value is added to a file that is sealed")
	}
	f.tally["values spilled"]++
	f.values = append(f.values, slices.Clone(value))
	return uint32(len(f.values) - 1), f.fate()
}

func (f *simFile) Seal() error {
	f.sealed = true
	return f.fate()
}

func (f *simFile) Read(number uint32, buffer []byte) ([]byte, error) {
	if !f.sealed || f.removed {
		return nil, errNotOnDisk
	}
	return append(buffer, f.values[number]...), f.fate()
}

func (f *simFile) Remove() { f.removed = true }

// errNotOnDisk is the engine's fault, unless the part has ended, which removes its files.
var errNotOnDisk = errors.New("a file is read before it is sealed, or after it is removed")

// simAccount is a part's share of its worker's memory.
type simAccount struct {
	part  *part
	close context.CancelFunc
}

// openAccount keeps the end of the part from closing it, which would be on a goroutine that the seed does not rule.
func (s *simulation) openAccount(p *part, budget *statemgr.Budget) {
	open, closeIt := context.WithCancel(context.Background())
	p.memory, s.accounts = budget.Open(open, p.end), append(s.accounts, simAccount{p, closeIt})
}

// closeAccounts does that between two steps.
func (s *simulation) closeAccounts() {
	s.accounts = slices.DeleteFunc(s.accounts, func(a simAccount) bool {
		cause := context.Cause(a.part.running)
		if cause != nil {
			a.close()
			synctest.Wait()
		}
		if errors.Is(cause, errNotOnDisk) {
			s.failf("on %s, %v", a.part.worker, cause)
		}
		return cause != nil
	})
}
