package checkpoint

import (
	"maps"
	"slices"

	"github.com/tsalps/tsalps/pipeline"
)

// Committed is a checkpoint that counts. Its pointer has the number 0 before the first.
type Committed struct {
	Pointer  pipeline.Checkpoint
	Manifest *Manifest
	// Data is the manifest as it was stored, if this attempt did that.
	Data []byte
}

// Blobs returns the names of all that it needs.
func (c *Committed) Blobs() []string {
	var names []string
	if c.Pointer.Number > 0 {
		names = append(names, c.Pointer.Manifest)
	}
	return append(names, slices.Sorted(maps.Keys(c.Manifest.Segments()))...)
}
