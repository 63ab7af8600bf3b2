package spool

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tsalps/tsalps/dataplane/connector"
)

// The files of a spool. A segment is named after the offset at which it starts, and its extension is its version.
const (
	segmentExtension = ".v1"
	identityFile     = "identity"
	originFile       = "origin"
)

// What is accepted may be private.
const (
	fileMode      = 0o600
	directoryMode = 0o700
)

// journal is a run of frames in segment files. It is not safe for concurrent use.
type journal struct {
	directory    string
	segmentBytes int64
	// identity is drawn when the journal starts empty, so that no other's position passes for its own.
	identity string
	// origin is the position, not its own, for which it started empty. It is nil once one of its own has been committed.
	origin []byte
	// starts holds the offset of each segment. The last is open as tail.
	starts []int64
	tail   *os.File
	// end is the offset after the last frame, and records counts the lines before it.
	end, records int64
	memory       []byte
	// synced is the offset up to which this process has had the journal synced, and released the one before which nobody reads.
	synced, released int64
}

func (j *journal) path(name string) string { return filepath.Join(j.directory, name) }

func (j *journal) segmentPath(start int64) string {
	return j.path(fmt.Sprintf("%020d%s", start, segmentExtension))
}

// load picks up what an earlier process left, if anything.
func (j *journal) load() error {
	identity, err := os.ReadFile(j.path(identityFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	entries, listErr := os.ReadDir(j.directory)
	if err := errors.Join(err, listErr); err != nil {
		return err
	}
	for _, entry := range entries {
		if start, err := strconv.ParseInt(strings.TrimSuffix(entry.Name(), segmentExtension), 10, 64); err == nil {
			j.starts = append(j.starts, start)
		}
	}
	if j.origin, err = os.ReadFile(j.path(originFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(j.starts) == 0 {
		return nil
	}
	j.identity = string(identity)
	// A kill may have left a new segment without a frame, and then the one before has the count of records.
	for _, start := range j.starts[max(len(j.starts)-2, 0):] {
		if err := j.scan(start); err != nil {
			return err
		}
	}
	return j.tail.Truncate(j.end - j.starts[len(j.starts)-1])
}

// scan makes a segment the tail, up to the frame that a kill cut short.
func (j *journal) scan(start int64) error {
	if err := j.openTail(start); err != nil {
		return err
	}
	for j.end = start; ; {
		f, err := readFrame(j.tail, j.end-start, &j.memory)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%q is damaged; remove its directory to go on without those records: %w", j.tail.Name(), err)
		}
		j.end, j.records = j.end+f.size, f.before+int64(f.chunk.Lines)
	}
}

func (j *journal) openTail(start int64) error {
	tail, err := os.OpenFile(j.segmentPath(start), os.O_RDWR|os.O_CREATE, fileMode)
	if err == nil {
		err, j.tail = j.close(), tail
	}
	return err
}

// restart empties the journal, to go on after so many records.
// The identity goes first and comes last, so a kill on the way leaves none.
func (j *journal) restart(origin []byte, records int64) error {
	if err := j.delete(); err != nil {
		return err
	}
	if err := os.MkdirAll(j.directory, directoryMode); err != nil {
		return err
	}
	identity := rand.Text()
	j.origin, j.starts, j.end, j.records, j.synced, j.released = origin, []int64{0}, 0, records, 0, 0
	if err := errors.Join(j.openTail(0), os.WriteFile(j.path(originFile), origin, fileMode)); err != nil {
		return err
	}
	if err := os.WriteFile(j.path(identityFile), []byte(identity), fileMode); err != nil {
		return err
	}
	j.identity = identity
	return nil
}

// recordsAtStart returns the count of records before the first frame. If that cannot be read, the reader will say so.
func (j *journal) recordsAtStart() int64 {
	segment, err := os.Open(j.segmentPath(j.starts[0]))
	if err != nil {
		return 0
	}
	defer segment.Close() //nolint:errcheck // It was only read.
	first, _ := readFrame(segment, 0, &j.memory)
	return first.before
}

func (j *journal) append(chunk connector.Chunk) (err error) {
	if j.end-j.starts[len(j.starts)-1] >= j.segmentBytes {
		if err := j.openTail(j.end); err != nil {
			return err
		}
		j.starts = append(j.starts, j.end)
	}
	if j.memory, err = appendFrame(j.memory[:0], chunk, j.records); err != nil {
		return err
	}
	offset := j.end - j.starts[len(j.starts)-1]
	if _, err := j.tail.WriteAt(j.memory, offset); err != nil {
		return errors.Join(err, j.tail.Truncate(offset))
	}
	j.end, j.records = j.end+int64(len(j.memory)), j.records+int64(chunk.Lines)
	return nil
}

// takeUnsynced returns the files and directories that have to be synced for all frames to outlive a power cut.
func (j *journal) takeUnsynced() (paths []string) {
	if j.synced == j.end {
		return nil
	}
	first := j.segmentOf(j.synced)
	for _, start := range j.starts[slices.Index(j.starts, first):] {
		paths = append(paths, j.segmentPath(start))
	}
	if j.synced == 0 {
		pipeline := filepath.Dir(j.directory)
		set := filepath.Dir(pipeline)
		paths = append(paths, j.path(identityFile), j.path(originFile), pipeline, set, filepath.Dir(set))
	}
	if j.synced <= j.starts[len(j.starts)-1] {
		paths = append(paths, j.directory)
	}
	j.synced = j.end
	return paths
}

// segmentOf returns the start of the segment that holds offset, which must not have been released.
func (j *journal) segmentOf(offset int64) int64 {
	after, _ := slices.BinarySearch(j.starts, offset+1)
	return j.starts[max(after-1, 0)]
}

// endOfSegment returns where the segment that holds offset ends by now.
func (j *journal) endOfSegment(offset int64) int64 {
	if after, _ := slices.BinarySearch(j.starts, offset+1); after < len(j.starts) {
		return j.starts[after]
	}
	return j.end
}

// release removes the segments that end by offset. One that cannot be removed is tried again the next time.
func (j *journal) release(offset int64) {
	j.released = offset
	if j.origin != nil && os.Remove(j.path(originFile)) == nil {
		j.origin = nil
	}
	for len(j.starts) > 1 && j.starts[1] <= offset && os.RemoveAll(j.segmentPath(j.starts[0])) == nil {
		j.starts = j.starts[1:]
	}
}

func (j *journal) close() error {
	tail := j.tail
	if j.tail = nil; tail == nil {
		return nil
	}
	return tail.Close()
}

func (j *journal) delete() error {
	j.identity = ""
	return errors.Join(j.close(), os.RemoveAll(j.path(identityFile)), os.RemoveAll(j.directory))
}
