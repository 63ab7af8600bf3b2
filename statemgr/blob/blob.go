// Package blob keeps the files of checkpoints somewhere that outlives a worker.
package blob

import "context"

// maxBlobBytes is the most that is read from or sent to another machine as one blob.
const maxBlobBytes = 2 << 30

// Store holds blobs under names of the form PIPELINE/NAME, made of letters,
// digits, '-', '_' and '.'. A blob never changes, and the name of a deleted
// one is not used again. A Store is safe for concurrent use.
type Store interface {
	// Put returns once the blob is durable. A reader sees all of it or nothing. Putting it again is harmless.
	// Once it has succeeded, the caller may overwrite data.
	Put(ctx context.Context, name string, data []byte) error
	// Get returns the first copy that check, which may be nil, accepts; otherwise
	// check's error, or one that wraps fs.ErrNotExist if there is surely no copy.
	Get(ctx context.Context, name string, check func([]byte) error) ([]byte, error)
	// List returns the sorted names that start with prefix.
	List(ctx context.Context, prefix string) ([]string, error)
	// Delete succeeds for a blob that does not exist.
	Delete(ctx context.Context, name string) error
}
