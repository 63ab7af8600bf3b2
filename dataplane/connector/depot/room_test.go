package depot

import (
	"context"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector"
)

// cramped takes half of a write while its disk is full.
type cramped struct {
	connector.Sink
	full *atomic.Bool
}

func (c cramped) Write(rows []byte) error {
	if c.full.Load() {
		_ = c.Sink.Write(rows[:len(rows)/2])
		return syscall.ENOSPC
	}
	return c.Sink.Write(rows)
}

func TestRowsWaitOutAFullDisk(t *testing.T) {
	t.Parallel()
	for _, place := range []string{"/file", "/parts/"} {
		j, url := startJob(t, "g", new(memoryStore)), t.TempDir()+place
		var full atomic.Bool
		to := j.local(url)
		open := to.Open
		to.Open = func(ctx context.Context, from Opening) (connector.Sink, error) {
			sink, err := open(ctx, from)
			return cramped{sink, &full}, err
		}
		j.Put(0, to)
		j.write(0, "before")
		j.until("a row is there", func() bool { return contentOf(url) == lines("before") })
		full.Store(true)
		j.write(0, "meanwhile")
		j.until("it is sick", func() bool { count, _ := j.Sick(0); return count == 1 })
		expect(t, j.Health(0).Failed, false)
		full.Store(false)
		j.write(0, "after")
		j.until("it has recovered", func() bool { return contentOf(url) == lines("before", "meanwhile", "after") })
		j.finish()
	}
}
