// Package file reads and writes files, local or in a store, and pipes and the standard streams.
//
// Every source is the same chain: stored bytes, decompression if the name asks
// for it, conversion to UTF-8 if a byte-order mark asks for it, and a cutter
// that finds the last whole record. For a plain file the chain is one system call
// into the caller's buffer.
//
// Every sink that can do so keeps its work under a name that starts with a dot
// until it is committed, and holds a lock that dies with the process. There are five:
//
//	singleFile    a device, or one file of a run without checkpoints
//	stagedFile    one file under checkpoints
//	stagedParts   a directory of parts
//	inPlaceFile   one of the many plain files of a group
//	remoteSink    one file or a directory in a store
package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// cannot reports a failure under the name that the user knows, which the
// system's own error may not have: that names a work file or a link's target.
func cannot(action, name string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	} else if failure, ok := errors.AsType[*os.LinkError](err); ok {
		err = failure.Err
	}
	if errors.Is(err, syscall.EPIPE) {
		err = fmt.Errorf("its reader closed the pipe: %w", err)
	}
	return fmt.Errorf("cannot %s %q: %w", action, name, err)
}
