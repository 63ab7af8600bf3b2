package blob

import (
	"errors"
	"testing"
)

func TestAModuleLastsUntilEachOwnerHasSweptIt(t *testing.T) {
	ctx, binary, owners := t.Context(), []byte("code"), []string{"a", "", "b"}
	store, err := Open(t.TempDir())
	must(t, err)
	for _, owner := range owners {
		must(t, errors.Join(PutModule(ctx, store, owner, binary), PutModule(ctx, store, owner, binary)))
	}
	for i, owner := range owners {
		must(t, SweepModules(ctx, store, owner, map[string]bool{ModuleHash(binary): true}))
		names, err := store.List(ctx, modulesFolder)
		if _, missing := GetModule(ctx, store, ModuleHash(binary)); errors.Join(err, missing) != nil || len(names) != len(owners)-i {
			t.Fatalf("before %q lets go, the store has %q: %v, %v", owner, names, err, missing)
		}
		must(t, SweepModules(ctx, store, owner, nil))
	}
	if _, err := GetModule(ctx, store, ModuleHash(binary)); !errors.Is(err, ErrNoModule) {
		t.Errorf("got %v", err)
	}
}
