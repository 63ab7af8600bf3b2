package follow

import (
	"fmt"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline/threads"
)

// markName stays with a file when it is renamed.
func (t *tail) markName() string { return fmt.Sprint(t.identity) }

// Marks implements connector.Meeter. They count bytes of text, and lie between records.
func (f *follower) Marks() connector.Marks {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	marks := connector.Marks{}
	for _, t := range f.tails {
		if at := t.lines.Bookmark().Bytes; at > 0 {
			marks[t.markName()] = at
		}
	}
	return marks
}

// ReadUntil implements connector.Meeter.
func (f *follower) ReadUntil(limit connector.Marks) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.limit = limit
	threads.Wake(f.doze.alarm)
}

// within shortens a buffer to what may be read of a file. A file that has to wait does not turn idle.
func (f *follower) within(t *tail, buffer []byte) []byte {
	if f.limit == nil {
		return buffer
	}
	left := max(f.limit[t.markName()]-t.lines.Bookmark().Bytes, 0)
	if left == 0 && !t.idle {
		t.heard = f.clock
	}
	return buffer[:min(int64(len(buffer)), left)]
}
