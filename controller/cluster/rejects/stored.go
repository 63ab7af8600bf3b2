package rejects

import (
	"context"
	"io"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// mostPieces is how far back a page goes, as a member may have nothing in any of its group's pieces.
const mostPieces = 500

// Picker returns those of a group's lines that are a member's.
type Picker func(member pipeline.Definition, lines []byte) ([]byte, error)

// Stored is where the rejects of one pipeline lie.
type Stored struct {
	blobs blob.Store
	// pieces has the names of the blobs, the oldest first. So many of them are shared with a group, where it was asMember.
	pieces   []string
	shared   int
	asMember *pipeline.Definition
	pick     Picker
}

// Find returns those of a job or, unless that is nil, of one member of it.
func Find(
	ctx context.Context, blobs blob.Store, job *raftstore.Pipeline, member *raftstore.Member, pick Picker,
) (stored Stored, err error) {
	stays := job.Stays
	if stored = (Stored{blobs: blobs, asMember: job.AsMember, pick: pick}); member != nil {
		stays, stored.asMember = member.StaysUntil(job.ID, raftstore.LastPiece), &member.Definition
	}
	stored.pieces, err = sharedPieces(ctx, blobs, stays, job.ID)
	if stored.shared = len(stored.pieces); err != nil || member != nil {
		return stored, err
	}
	own, err := blobs.List(ctx, job.ID+"/"+piecePrefix)
	stored.pieces = append(stored.pieces, own...)
	return stored, err
}

// CopyTo writes them all as JSON lines, the oldest first.
func (s *Stored) CopyTo(ctx context.Context, out io.Writer) (err error) {
	for i := 0; err == nil && i < len(s.pieces); i++ {
		var lines []byte
		if lines, err = s.read(ctx, i); err == nil {
			_, err = out.Write(lines)
		}
	}
	return err
}

// FillPage adds the last of them to a page.
func (s *Stored) FillPage(ctx context.Context, page *view.Rejects) (err error) {
	for i := len(s.pieces) - 1; err == nil && i >= max(len(s.pieces)-mostPieces, 0) && !page.Full(); i-- {
		var lines []byte
		if lines, err = s.read(ctx, i); err == nil {
			err = page.AddEarlier(lines)
		}
	}
	return err
}

func (s *Stored) read(ctx context.Context, piece int) ([]byte, error) {
	lines, err := s.blobs.Get(ctx, s.pieces[piece], nil)
	if err == nil && piece < s.shared {
		return s.pick(*s.asMember, lines)
	}
	return lines, err
}
