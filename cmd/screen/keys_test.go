package screen

import (
	"slices"
	"strings"
	"testing"
)

func TestKeysThatComeTogetherAreToldApart(t *testing.T) {
	keys := make(chan Stroke, 16)
	// The function key ends in a letter that would move the cursor if it were read alone.
	readKeys(strings.NewReader("j\x1b[B\x1bOA\x1b[6~\x1b[1;5k\r\x1b"), keys)
	close(keys)
	var got []Key
	for key := range keys {
		got = append(got, key.Key())
	}
	if want := []Key{Down, Down, Up, PageDown, NoKey, Open, Back, Quit}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
