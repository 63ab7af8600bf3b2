//go:build !linux

package rig

import "errors"

// LimitFiles cannot be done on this system.
func (*Process) LimitFiles(uint64) error {
	return errors.New("only Linux can limit the files of another process: run this there")
}
