package rig

import (
	"errors"

	"golang.org/x/sys/unix"
)

// LimitFiles makes each write of the process fail where it would go past so many bytes of a file.
// That lasts until it ends, or gets the limit math.MaxUint64.
func (p *Process) LimitFiles(bytes uint64) error {
	if p.Ended() {
		return nil
	}
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_FSIZE, &limit); err != nil {
		return err
	}
	limit.Cur = min(bytes, limit.Max)
	if err := unix.Prlimit(p.PID(), unix.RLIMIT_FSIZE, &limit, nil); !errors.Is(err, unix.ESRCH) {
		return err
	}
	return nil
}
