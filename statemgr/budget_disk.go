package statemgr

import "github.com/tsalps/tsalps/statemgr/scratch"

// Disk is where state spills to: a scratch.Disk, or a simulation's.
type Disk interface {
	Create() (File, error)
	Close()
}

// File is a run of values on a Disk. Its methods are those of a scratch.File.
type File interface {
	Append(value []byte) (number uint32, err error)
	Seal() error
	Read(number uint32, buffer []byte) ([]byte, error)
	Remove()
}

type scratchDisk struct{ *scratch.Disk }

func (d scratchDisk) Create() (File, error) { return d.Disk.Create() }
