package worker

import (
	"fmt"
	"io/fs"
	"syscall"
	"testing"

	"github.com/tsalps/tsalps/transport"
)

func TestAFullDiskOnlyInterruptsAJob(t *testing.T) {
	for cause, passes := range map[syscall.Errno]bool{
		syscall.ENOSPC: true, syscall.EDQUOT: true, syscall.EFBIG: true, syscall.EACCES: false,
	} {
		err := fmt.Errorf("step write: %w", &fs.PathError{Op: "write", Path: "out", Err: cause})
		if report := outcome(nil, err, false); (report.State == transport.Interrupted) != passes || report.Problem != err.Error() {
			t.Errorf("%v gives %+v", cause, report)
		}
	}
}
