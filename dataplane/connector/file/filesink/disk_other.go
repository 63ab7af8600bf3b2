//go:build !linux

package filesink

import (
	"errors"
	"os"
)

const canSyncWhole = false

func syncWhole(*os.File) error { return errors.ErrUnsupported }
