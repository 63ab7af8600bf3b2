package worker

import (
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestASpoolIsForeignUntilItsClusterOrItsPipelineIsBack(t *testing.T) {
	data := t.TempDir()
	join := func(cluster, spools string, has ...string) string {
		o := ownersFor(cluster, data, slog.New(slog.DiscardHandler))
		o.adopt(func(pipeline string) bool { return slices.Contains(has, pipeline) })
		if err := os.MkdirAll(filepath.Join(data, spoolFolder, spools), 0o700); err != nil {
			t.Fatal(err)
		}
		return strings.Join(slices.Sorted(maps.Keys(o.Others)), " ")
	}
	for i, step := range [][2]string{
		{join("", "old"), ""},
		{join("a", "p"), "old"},
		{join("a", "p", "old"), ""},
		{join("b", "q"), "old p"},
		{join("b", "q"), "old p"},
		{join("a", "p"), "q"},
		{join("restored", "p", "p"), "old q"},
		{join("a", "p"), "p q"},
	} {
		if step[0] != step[1] {
			t.Errorf("step %d: the foreign spools are %q, want %q", i, step[0], step[1])
		}
	}
	if err := os.Truncate(filepath.Join(data, ownersFile), 9); err != nil {
		t.Fatal(err)
	}
	if got := join("a", "p"); got != "old p q" {
		t.Errorf("with a damaged file, the foreign spools are %q", got)
	}
}
