package worker

import (
	"errors"
	"testing"

	"github.com/tsalps/tsalps/transport"
)

func TestAWorkerGivesUpOnlyIfAllItsServersTurnItAway(t *testing.T) {
	listen := func(secret transport.Secret, cluster string) *transport.Node {
		node, err := transport.Listen(transport.Config{Address: "127.0.0.1:0", Secret: secret})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = node.Close() })
		if err := node.SetCluster(cluster); err != nil {
			t.Fatal(err)
		}
		return node
	}
	secret := transport.NewSecret()
	self, starting := listen(secret, "a"), listen(secret, "a").Address()
	stranger, neighbor := listen(transport.NewSecret(), "b").Address(), listen(secret, "c").Address()
	for name, c := range map[string]struct {
		given, known []string
		ends         bool
	}{
		"a wrong token":       {given: []string{stranger, stranger}, ends: true},
		"one given is taken":  {given: []string{stranger, starting}},
		"one known is taken":  {given: []string{stranger}, known: []string{stranger, starting}},
		"all known are taken": {given: []string{starting}, known: []string{stranger, neighbor}, ends: true},
	} {
		_, err := ask(t.Context(), &servers{node: self, given: c.given, known: c.known}, transport.Register, transport.Worker{})
		if err == nil || errors.As(err, new(turnedAwayError)) != c.ends {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
