package daemon

import (
	"os"
	"path/filepath"
	"testing"
)

func TestACostFileMayHaveAByteOrderMark(t *testing.T) {
	path := filepath.Join(t.TempDir(), "costs.yaml")
	for _, saved := range []string{"a:", "\xef\xbb\xbfa:", "\xff\xfea\x00:\x00"} {
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if text, err := readText(path, 100); err != nil || string(text) != "a:" {
			t.Errorf("%q was read as %q: %v", saved, text, err)
		}
	}
}
