package dataplane

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/pipeline"
)

// checkpoint is one that has been committed.
type checkpoint struct {
	pointer  pipeline.Checkpoint
	manifest *manifest
	// data is the manifest as it was stored, if this attempt did that.
	data []byte
}

func (c *checkpoint) blobs() []string {
	var names []string
	if c.pointer.Number > 0 {
		names = append(names, c.pointer.Manifest)
	}
	return append(names, slices.Sorted(maps.Keys(c.manifest.segments()))...)
}

// blobName returns a name that no other attempt uses.
func (p *part) blobName(format string, args ...any) string {
	return blobName(p.id.Pipeline, p.id.Attempt, format, args...)
}

func blobName(id string, attempt uint64, format string, args ...any) string {
	return fmt.Sprintf("%s/%d-", id, attempt) + fmt.Sprintf(format, args...)
}

// sweep deletes what earlier attempts left in the store, but for the blobs to keep.
func (p *part) sweep(keep []string) {
	names, _ := p.store.List(p.running, p.id.Pipeline+"/") // The next attempt tries again.
	for _, name := range names {
		var attempt uint64
		_, err := fmt.Sscanf(strings.TrimPrefix(name, p.id.Pipeline+"/"), "%d-", &attempt)
		if err == nil && attempt < p.id.Attempt && !slices.Contains(keep, name) {
			_ = p.store.Delete(p.running, name)
		}
	}
}
