package servers

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

func TestAServerGivesUpOnlyIfAllOthersTurnItAway(t *testing.T) {
	t.Parallel()
	secret := transport.NewSecret()
	stranger, electing := listen(t, transport.NewSecret()), listen(t, secret)
	var asked atomic.Int32
	transport.Handle(electing, Enrol, func(context.Context, Applicant) (Enrollment, error) {
		if asked.Add(1) == 1 {
			return Enrollment{}, errors.New("no leader")
		}
		return Enrollment{Voter: true}, nil
	})
	g, ready := founder(t, listen(t, secret), t.TempDir()), func() bool { return true }
	if err := g.Join(t.Context(), []string{stranger.Address(), electing.Address()}, ready); err != nil {
		t.Errorf("with one stranger: %v", err)
	}
	if err := g.Join(t.Context(), []string{stranger.Address()}, ready); !errors.Is(err, transport.ErrWrongSecret) {
		t.Errorf("with only strangers: %v", err)
	}
}

func TestALoneServerDoesNotAskOneThatNeverGotAVote(t *testing.T) {
	t.Parallel()
	g := founder(t, listen(t, transport.NewSecret()), t.TempDir())
	if err := g.store.Found(); err != nil {
		t.Fatal(err)
	}
	if _, err := g.store.Lead(t.Context()); err != nil {
		t.Fatal(err)
	}
	stranger := listen(t, transport.NewSecret())
	if err := g.store.Admit(raftstore.Server{Name: "s2", ID: raftstore.NewID(), Address: stranger.Address()}); err != nil {
		t.Fatal(err)
	}
	if asked := g.candidates(nil); len(asked) != 1 {
		t.Errorf("it asks %q", asked)
	}
}
