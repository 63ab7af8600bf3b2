package daemon

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/tsalps/tsalps/raftstore"
)

// A run and a member of a cluster would sweep away each other's spools, so neither starts in a directory that is
// only the other's. One that an earlier release has let them share still opens for both.

// CheckDataForRun refuses the data directory of a server or a worker.
func CheckDataForRun(data string) error {
	if data != "" && hasMembership(data) && !raftstore.HasLog(data) {
		return fmt.Errorf("%q belongs to a server or a worker: choose another --data", data)
	}
	return nil
}

func checkDataForMember(data string) error {
	if raftstore.HasLog(data) && !hasMembership(data) {
		return fmt.Errorf("%q belongs to tsalps run: choose another --data", data)
	}
	return nil
}

func hasMembership(data string) bool {
	_, err := os.Stat(filepath.Join(data, membershipFile))
	return err == nil
}
