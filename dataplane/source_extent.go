package dataplane

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/dataplane/mail"
)

// extent is a chunk's place in a file. Workers see the same files, and reading
// one again costs far less than encrypting its text and sending it.
type extent struct {
	Path       string
	End, Bytes int64
	Checksum   uint64
}

// fetch gives an extent its text, through the lead if this worker does not see the same file. It reports whether it could.
func (t *task) fetch(m *mail.Message) bool {
	place, text := extent{m.Batch.Origin.Name, m.End, m.Bytes, m.Checksum}, t.arena.Text(int(m.Bytes))
	if place.read(text) != nil {
		began := time.Now()
		sent, err := readOrder().to(t.part.running, t.part, t.stage.layout.Load().lead, place)
		t.waited += time.Since(began)
		if t.part.check(err); copy(text, sent) < len(text) {
			return false
		}
	}
	m.Batch.Origin.Text = text
	return true
}

// readExtent fails the job if even the lead no longer finds what it had read.
func (p *part) readExtent(_ context.Context, place extent) ([]byte, error) {
	text := make([]byte, place.Bytes)
	err := place.read(text)
	p.check(err)
	return text, err
}

func (e extent) read(text []byte) error {
	file, err := os.Open(e.Path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	if _, err := file.ReadAt(text, e.End-e.Bytes); err != nil || xxh3.Hash(text) != e.Checksum {
		return fmt.Errorf("%s changed while it was being read; follow a file that changes", e.Path)
	}
	return nil
}
