package connector

import (
	"errors"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
)

func TestAPasswordLeavesTheMachineInClearOnlyIfTheFileSaysSo(t *testing.T) {
	for read, refused := range map[string]bool{
		`url: "mqtt://me:secret@b/t"`:                       true,
		`url: "kafka://b/t", user: me, password: "${X}"`:    true,
		`url: "mqtt://me:secret@b/t", tls: false`:           false,
		`url: "kafka://me:secret@b/t?tls=false"`:            false,
		`url: "mqtts://me:secret@b/t"`:                      false,
		`url: "kafka://me:secret@b/t", sasl: scram-sha-256`: false,
		`url: "mqtt://me@b/t"`:                              false,
	} {
		specs, err := pipeline.Parse("p.yaml", []byte("steps: [read: {"+read+"}, write: {url: out}]"), nil)
		if err != nil {
			t.Fatal(err)
		}
		// This is the dialer's own check, which comes before it connects.
		check := dialerOf(specs[0].Steps[0].Operation.(*pipeline.Read).Broker()).Control
		if err := check("tcp", "192.0.2.1:1883", nil); errors.Is(err, errPasswordInClear) != refused {
			t.Errorf("%s: %v", read, err)
		}
		if err := errors.Join(check("tcp", "127.0.0.1:1883", nil), check("tcp", "[::1]:1883", nil)); err != nil {
			t.Errorf("%s on loopback: %v", read, err)
		}
	}
}
