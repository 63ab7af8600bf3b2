package statemgr

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
)

// Account is one job's part of a Budget. It is safe for concurrent use.
type Account struct {
	budget *Budget
	// own has no bound unless the job is given one.
	own pool
	end context.CancelCauseFunc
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
	a.Limit(0)
	context.AfterFunc(job, a.close)
	return a
}

// Limit has the job keep no more than so many bytes of state in memory, or with 0 what the budget allows.
func (a *Account) Limit(bytes int64) {
	if a != nil {
		a.own.room.Store(cmp.Or(bytes, math.MaxInt64))
		a.own.press(nil)
	}
}

// room returns the most that the job could have in memory.
func (a *Account) room() int64 { return min(a.own.room.Load(), a.budget.room.Load()) }

func (a *Account) tight() bool { return a.own.tight() || a.budget.tight() }

// declare notes what a tenant holds now.
func (a *Account) declare(t *Tenant, bytes int64) {
	a.own.lock.Lock()
	defer a.own.lock.Unlock()
	a.budget.lock.Lock()
	defer a.budget.lock.Unlock()
	if a.closed.Load() {
		bytes = 0
	}
	change := bytes - t.declared.Swap(bytes)
	a.own.declare(t, bytes, change)
	a.budget.declare(t, bytes, change)
}

// Portion returns how many bytes each core may have in hand, beside the state.
func (a *Account) Portion() int {
	if a == nil {
		return math.MaxInt
	}
	return max(int(a.room())/a.budget.portions, 1)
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
	a.own.lock.Lock()
	tenants := slices.Collect(maps.Keys(a.own.tenants))
	a.own.lock.Unlock()
	for _, tenant := range tenants {
		a.declare(tenant, 0)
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
	File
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
