//go:build !linux

package file

import (
	"errors"
	"os"
)

const canSyncWhole = false

func syncWhole(*os.File) error { return errors.ErrUnsupported }
