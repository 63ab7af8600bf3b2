package blob

import (
	"errors"
	"log/slog"
	"os"
	"strings"
	"testing"
)

func TestDamageToOneServerAfterAnotherLosesNoBlob(t *testing.T) {
	c := newCluster(t, 3)
	c.plant("p/a")
	c.plant("p/b")
	var said strings.Builder
	scrubbers := make([]scrubber, len(c.machines))
	for i, m := range c.machines {
		scrubbers[i] = scrubber{mender: m.mender, log: slog.New(slog.NewTextHandler(&said, nil))}
	}
	damage := func(i int, content string) {
		must(t, os.WriteFile(c.machines[i].server.blobs.path("p/a"), []byte(content), 0o600))
		c.now = c.now.Add(scrubInterval)
	}
	for range 2 {
		for i, content := range []string{"", "p/", "p/x" + string(sealOf([]byte("p/a")))} {
			damage(i, content)
			must(t, scrubbers[i].scrub(t.Context(), c.now))
			wantBlob(t, c.machines[i].server.blobs, "p/a", string(seal([]byte("p/a"))))
		}
	}

	// The last sound copy is waited for.
	c.stop(2)
	damage(0, "")
	damage(1, "")
	if err := scrubbers[0].scrub(t.Context(), c.now); err == nil || errors.Is(err, errDamaged) {
		t.Errorf("with the sound copy out of reach: %v", err)
	}
	c.start(2)
	must(t, scrubbers[0].scrub(t.Context(), c.now))
	wantBlob(t, c.machines[0].server.blobs, "p/a", string(seal([]byte("p/a"))))

	damage(0, "")
	damage(2, "")
	if must(t, scrubbers[0].scrub(t.Context(), c.now)); !strings.Contains(said.String(), "no server has a sound copy") {
		t.Errorf("it said %s", &said)
	}
}
