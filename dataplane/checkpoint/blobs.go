package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport"
)

// BlobName returns a name that no other attempt uses.
func BlobName(job transport.Job, format string, args ...any) string {
	return fmt.Sprintf("%s/%d-", job.Pipeline, job.Attempt) + fmt.Sprintf(format, args...)
}

// Sweep deletes what the attempts before job left in the store, but for the blobs to keep.
func Sweep(ctx context.Context, store blob.Store, job transport.Job, keep []string) {
	names, _ := store.List(ctx, job.Pipeline+"/") // The next attempt tries again.
	for _, name := range names {
		var attempt uint64
		_, err := fmt.Sscanf(strings.TrimPrefix(name, job.Pipeline+"/"), "%d-", &attempt)
		if err == nil && attempt < job.Attempt && !slices.Contains(keep, name) {
			_ = store.Delete(ctx, name)
		}
	}
}

// LoadSegment fetches and checks a segment. It gives a *transport.Interruption unless the blob is surely lost.
func LoadSegment(ctx context.Context, store blob.Store, segment statemgr.Segment) ([]byte, error) {
	return loadBlob(ctx, store, segment.Blob, segment.Checksum)
}

// errChecksum is what a damaged blob gives.
var errChecksum = errors.New("its checksum is wrong")

func loadBlob(ctx context.Context, store blob.Store, name string, checksum uint64) ([]byte, error) {
	data, err := store.Get(ctx, name, func(data []byte) error {
		if xxh3.Hash(data) != checksum {
			return errChecksum
		}
		return nil
	})
	switch {
	case err == nil:
		return data, nil
	case errors.Is(err, errChecksum):
		return nil, Damage(blob.Locate(store, name), errChecksum)
	case errors.Is(err, fs.ErrNotExist):
		return nil, Damage(blob.Locate(store, name), fs.ErrNotExist)
	default:
		return nil, Outage(err)
	}
}

// Outage is the error for a store that does not answer.
func Outage(cause error) error {
	return &transport.Interruption{Cause: fmt.Errorf("the checkpoint store cannot be reached: %w", cause)}
}

// Damage is the error for a blob that cannot be used. It offers no earlier checkpoint, since going back would repeat output.
func Damage(name string, cause error) error {
	return fmt.Errorf("the checkpoint is damaged: %s: %w; put back a good copy and start again, or else move the output away "+
		"and start afresh: with tsalps apply FILE --discard-state in a cluster, or with another --data for tsalps run", name, cause)
}
