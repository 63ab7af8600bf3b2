package blob

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"time"
)

const (
	// scrubInterval is the least time from one pass over a server's blobs to the next.
	scrubInterval = 10 * time.Minute
	// scrubBytes is about what a round reads.
	scrubBytes = 16 << 20
)

// scrubber reads a server's blobs when it starts, and now and then, and replaces damaged ones from the other servers.
// A reader passes over a damaged copy, but would leave it for the day when it is the last.
type scrubber struct {
	*mender
	log *slog.Logger
	// left is what the pass that began has yet to read.
	left  []string
	began time.Time
}

// scrub does one round.
func (s *scrubber) scrub(ctx context.Context, now time.Time) (err error) {
	if len(s.left) == 0 && now.Sub(s.began) >= scrubInterval {
		if s.left, err = s.local.blobs.List(ctx, ""); err != nil {
			return err
		}
		s.began = now
	}
	for read := 0; len(s.left) > 0 && read < scrubBytes; s.left = s.left[1:] {
		name := s.left[0]
		sealed, flaw := os.ReadFile(s.local.blobs.path(name))
		if read += len(sealed); flaw == nil {
			_, flaw = unseal(sealed, nil)
		}
		if flaw == nil || errors.Is(flaw, fs.ErrNotExist) {
			continue
		}
		switch err := s.fetch(ctx, name); {
		case err == nil:
			s.log.Warn("replaced a damaged blob from another server; check this disk", "blob", name, "error", flaw)
		case errors.Is(err, errDamaged):
			s.log.Error("no server has a sound copy of a blob; put one back, or restore a backup", "blob", name)
		default:
			s.left = append(s.left[1:], name) // It waits for a silent server, or for room.
			return err
		}
	}
	return nil
}
