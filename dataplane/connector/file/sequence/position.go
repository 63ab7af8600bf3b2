package sequence

import (
	"crypto/sha256"
	"slices"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/cutter"
)

const (
	positionFormat = "files 1"
	hashBytes      = 8
)

type position struct {
	// Finished holds a hash of the path of each file that has been read to its end in this loop.
	Finished []byte
	// Path is the file that At lies in, if one has been begun.
	Path string
	At   cutter.Bookmark
	// Lines counts the lines of this loop.
	Lines int64
}

func appendHash(hashes []byte, path string) []byte {
	hash := sha256.Sum256([]byte(path))
	return append(hashes, hash[:hashBytes]...)
}

func (s *source) Position() ([]byte, error) {
	saved := position{Finished: s.finished, At: s.goal, Lines: s.progress.Lines}
	if s.lines != nil {
		saved.At = s.lines.Bookmark()
	}
	switch {
	case s.lines != nil && s.lines.Ended():
		saved.Finished = appendHash(slices.Clip(s.finished), s.inputs[s.next].Path)
	case saved.At != cutter.Bookmark{}:
		saved.Path = s.inputs[s.next].Path
	}
	return connector.EncodeState(positionFormat, saved)
}

func (*source) Release([]byte) {}

// restore puts the finished files first and then the one that was begun. So a new file is read wherever its name sorts.
func (s *source) restore(url string, resume connector.Resume) error {
	var saved position
	if err := resume.Decode(positionFormat, &saved); err != nil {
		return file.Cannot("read", url, err)
	}
	finished := map[string]bool{}
	for hash := range slices.Chunk(saved.Finished, hashBytes) {
		finished[string(hash)] = true
	}
	var done, begun, rest []file.Input
	for _, in := range s.inputs {
		switch hash := appendHash(nil, in.Path); {
		case finished[string(hash)] && in.Regular(): // A pipe has new text whenever it is opened.
			done, s.finished = append(done, in), append(s.finished, hash...)
			s.progress.Bytes += in.Info.Size()
		case in.Path == saved.Path:
			begun, s.goal = append(begun, in), saved.At
		default:
			rest = append(rest, in)
		}
	}
	if saved.Path != "" && begun == nil {
		return file.Cannot("read", saved.Path, cutter.ErrHalfRead)
	}
	s.inputs, s.next, s.progress.Lines = slices.Concat(done, begun, rest), len(done), saved.Lines
	return nil
}
