// Package file says which files a URL stands for, and has the terms that their readers and writers share. Those are inside it:
//
//	sequence   reads files that end, one after another
//	follow     reads files as they grow, appear and rotate
//	filesink   writes files, directories of parts and devices
//	overlap    refuses outputs that would collide with an input or each other
//
// They build on compression, cutter and parts, as package store does for the files in S3 and HDFS.
package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// Cannot reports a failure under the name that the user knows, which the
// system's own error may not have: that names a work file or a link's target.
func Cannot(action, name string, err error) error {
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
