// Package memory keeps this process within the memory that it may have.
package memory

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"
	"golang.org/x/sys/unix"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/statemgr"
)

const (
	// A budget under leastBudget is most likely a number without its unit.
	leastBudget = 64 << 20
	// budgetPercent of a machine or a container is the default budget. The rest is for peaks and the system.
	budgetPercent = 75
	// programBytes is about what Go does not count: the resident part of the program's own file, and Pebble's cache.
	programBytes = 56 << 20
	// leastHeap is what Go needs so as not to collect all the time.
	leastHeap = 64 << 20
)

// Flag sets the budget that OpenBudget returns.
func Flag() cli.Flag {
	return &cli.StringFlag{
		Name: "memory", Usage: "keep the process within `SIZE`, such as 512MiB, by moving state to disk",
		DefaultText: "75% of the machine or container, or GOMEMLIMIT",
	}
}

// OpenBudget returns the process's one budget, and has Go give memory back as it nears that. data may be empty.
func OpenBudget(c *cli.Context, data string) (*statemgr.Budget, error) {
	bytes := DefaultBudget()
	if c.IsSet("memory") {
		size, err := humanize.ParseBytes(c.String("memory"))
		if bytes = int64(size); err != nil || bytes < leastBudget {
			return nil, command.Misuse(c, fmt.Sprintf("--memory is %q; give at least 64MiB, with the unit, as in 512MiB or 4GiB",
				c.String("memory")))
		}
	}
	heap := max(bytes-programBytes, leastHeap)
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), heap))
	return statemgr.NewBudget(heap, cmp.Or(data, TemporaryDirectory())), nil
}

// DefaultBudget returns the bytes that a process may take if no flag says.
func DefaultBudget() int64 {
	least := debug.SetMemoryLimit(-1)
	for _, limit := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if bytes, err := limit(); err == nil {
			least = min(least, int64(bytes/100*budgetPercent))
		}
	}
	return max(least, leastBudget)
}

// TemporaryDirectory prefers /var/tmp, since /tmp is often in memory.
func TemporaryDirectory() string {
	const onDisk = "/var/tmp"
	if os.Getenv("TMPDIR") == "" && unix.Access(onDisk, unix.W_OK) == nil {
		return onDisk
	}
	return os.TempDir()
}
