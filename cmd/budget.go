package cmd

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"
	"golang.org/x/sys/unix"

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

func memoryFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "memory", Usage: "keep the process within `SIZE`, such as 512MiB, by moving state to disk",
		DefaultText: "75% of the machine or container, or GOMEMLIMIT",
	}
}

// openBudget returns the process's one budget, and has Go give memory back as it nears that. data may be empty.
func openBudget(c *cli.Context, data string) (*statemgr.Budget, error) {
	bytes := defaultBudget()
	if c.IsSet("memory") {
		size, err := humanize.ParseBytes(c.String("memory"))
		if bytes = int64(size); err != nil || bytes < leastBudget {
			return nil, misuse(c, fmt.Sprintf("--memory is %q; give at least 64MiB, with the unit, as in 512MiB or 4GiB",
				c.String("memory")))
		}
	}
	heap := max(bytes-programBytes, leastHeap)
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), heap))
	return statemgr.NewBudget(heap, cmp.Or(data, temporaryDirectory())), nil
}

func defaultBudget() int64 {
	least := debug.SetMemoryLimit(-1)
	for _, limit := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if bytes, err := limit(); err == nil {
			least = min(least, int64(bytes/100*budgetPercent))
		}
	}
	return max(least, leastBudget)
}

// temporaryDirectory prefers /var/tmp, since /tmp is often in memory.
func temporaryDirectory() string {
	const onDisk = "/var/tmp"
	if os.Getenv("TMPDIR") == "" && unix.Access(onDisk, unix.W_OK) == nil {
		return onDisk
	}
	return os.TempDir()
}
