package driver

import (
	"testing"

	"github.com/tsalps/tsalps/pipeline"
)

func TestASharedClientHearsThatItsPasswordMayGoInClear(t *testing.T) {
	for _, scheme := range []string{"kafka", "mqtt"} {
		destinations := NewDestinations(t.Context(), Group{Environment: &Environment{}})
		put := func(rest string) (*pipeline.Write, string) {
			_, step, write := ends(t, "in", scheme+"://"+rest)
			return write, destinations.Of(step, write).Key
		}
		guarded, key := put("me:secret@b/t")
		client := destinations.shared(guarded.Connection(), *guarded.Broker())
		if put("me:another@b/t?tls=false"); client.MayCrossNetwork() {
			t.Errorf("%s: what is allowed for another password counts", scheme)
		}
		if _, edited := put("me:secret@b/t?tls=false"); edited != key || !client.MayCrossNetwork() {
			t.Errorf("%s: the key went from %q to %q, and the client may connect: %t", scheme, key, edited, client.MayCrossNetwork())
		}
	}
}
