package statemgr

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tsalps/tsalps/statemgr/scratch"
)

// Account is one job's part of a Budget. It is safe for concurrent use.
type Account struct {
	budget *Budget
	end    context.CancelCauseFunc
	// closed is set once the job has ended or the disk has failed it. State may be missing from then on.
	closed atomic.Bool

	lock  sync.Mutex
	files map[*file]struct{}
}

// Open returns an account that lasts as long as a job, which it ends if the disk fails. It is nil if the budget is.
func (b *Budget) Open(job context.Context, end context.CancelCauseFunc) *Account {
	if b == nil {
		return nil
	}
	a := &Account{budget: b, end: end, files: map[*file]struct{}{}}
	context.AfterFunc(job, a.close)
	return a
}

// Portion returns how many bytes each core may have in hand, beside the state.
func (a *Account) Portion() int {
	if a == nil {
		return math.MaxInt
	}
	return max(int(a.budget.room.Load())/a.budget.portions, 1)
}

// check reports whether all is well.
func (a *Account) check(err error) bool {
	if err != nil {
		a.end(err)
		a.closed.Store(true)
	}
	return err == nil
}

func (a *Account) close() {
	a.closed.Store(true)
	a.budget.lock.Lock()
	tenants := slices.Collect(maps.Keys(a.budget.tenants))
	a.budget.lock.Unlock()
	for _, tenant := range tenants {
		if tenant.account == a {
			a.budget.declare(tenant, 0)
		}
	}
	a.lock.Lock()
	files := a.files
	a.files = nil
	a.lock.Unlock()
	for f := range files {
		f.Remove()
	}
}

// file is a file of a tenant's, which is removed when its last value is released.
type file struct {
	*scratch.File
	tenant *Tenant
	// holds counts the references to its values, and one more while it is being written.
	holds atomic.Int32
	bytes int64
}

// create returns a file to write, or nil if the job is over.
func (a *Account) create(tenant *Tenant) *file {
	a.lock.Lock()
	defer a.lock.Unlock()
	if a.closed.Load() {
		return nil
	}
	created, err := a.budget.disk.Create()
	if !a.check(err) {
		return nil
	}
	f := &file{File: created, tenant: tenant}
	f.holds.Store(1)
	a.files[f] = struct{}{}
	return f
}

func (f *file) release() {
	if f.holds.Add(-1) > 0 {
		return
	}
	a := f.tenant.account
	a.lock.Lock()
	delete(a.files, f)
	a.lock.Unlock()
	f.tenant.spilled.Add(-f.bytes)
	f.Remove()
}

// stored is a value on disk. Whoever has it releases its file once.
type stored struct {
	file         *file
	number, size uint32
}
