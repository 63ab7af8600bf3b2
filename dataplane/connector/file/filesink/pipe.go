package filesink

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
)

// CheckReader returns a *connector.Postponement if url is a named pipe that nobody reads, for which Create would wait.
// done is for when Create has returned, so that a reader does not see the end of the pipe in between.
func CheckReader(url string) (done func(), _ error) {
	if info, err := os.Stat(url); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		pipe, err := os.OpenFile(url, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		if errors.Is(err, syscall.ENXIO) {
			return nil, &connector.Postponement{Cause: file.Cannot("write", url, errors.New("no program reads the pipe"))}
		} else if err == nil {
			return func() { _ = pipe.Close() }, nil // Nothing was written.
		}
	}
	return func() {}, nil
}
