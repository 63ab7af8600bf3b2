package statemgr

import (
	"testing"

	"github.com/tsalps/tsalps/pipeline/record"
)

func TestAStoreThatHasReservedNeedNotGrowAndKeepsToItsLimit(t *testing.T) {
	const keys = 50_000
	for limit, fits := range map[int64]bool{0: true, 1 << 20: false} {
		account, form := openAccount(t, 64<<30), countingForm(false, record.Int)
		account.Limit(limit)
		tenant := account.NewTenant(func() {})
		store := tenant.NewStore(form)
		store.Reserve(keys, func(int) bool { return true })
		reserved, _ := tenant.Bytes()

		var arena record.Arena
		column := record.NewColumn(record.Int, keys, &arena)
		for key := range column.Ints {
			column.Ints[key] = int64(key)
		}
		for piece := range lift(form, []record.Column{column}, keys, &arena).Pieces(func() int { return 1000 }, &arena) {
			store.Merge(piece, &arena)
		}
		memory, disk := tenant.Bytes()
		if fits && (memory > reserved+reserved/50 || disk > 0) || !fits && (reserved > 0 || memory > 2*limit || disk == 0) {
			t.Errorf("under a limit of %d it reserved %d, and has %d in memory and %d on disk", limit, reserved, memory, disk)
		}
		if found := counts(t, form, store.Conclude(&arena), &arena); len(found) != keys {
			t.Errorf("under a limit of %d it has %d keys", limit, len(found))
		}
	}
}
