package blob

import (
	"bytes"
	"testing"
)

// FuzzSeal holds that a blob comes back as it was sealed, and that nothing else passes for a sealed one.
func FuzzSeal(f *testing.F) {
	f.Add([]byte{})
	f.Add(seal([]byte("state")))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := unseal(seal(data), nil); err != nil || !bytes.Equal(got, data) {
			t.Errorf("%q came back as %q: %v", data, got, err)
		}
		if got, err := unseal(data, nil); err == nil && !bytes.Equal(seal(got), data) {
			t.Errorf("%q passed for %q", data, got)
		}
	})
}
