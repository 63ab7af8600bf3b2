package daemon

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/memory"
)

const (
	defaultSlots = 64
	namePattern  = `^[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}$`

	membershipFile    = "member.json"
	membershipVersion = 1
)

func processFlags(listen string) []cli.Flag {
	return append([]cli.Flag{
		&cli.StringFlag{Name: "name", Usage: "its `NAME` in the cluster", DefaultText: "as before, or after this machine"},
		&cli.StringFlag{Name: "data", Usage: "keep its files in `DIR`", DefaultText: "under ~/.local/state/tsalps"},
		&cli.StringFlag{Name: "listen", Value: listen, Usage: "its one port, at `ADDR`; port 0 is any free one"},
		&cli.StringFlag{Name: "advertise", Usage: "the `ADDR` at which others reach it", DefaultText: "that of --listen"},
		&cli.StringFlag{Name: "join", Usage: "join the cluster of the servers at `ADDR[,ADDR]`"},
		memory.Flag(),
		&cli.IntFlag{Name: "slots", Value: defaultSlots, Usage: "run at most `N` tasks"},
		&cli.StringFlag{Name: "zone", Usage: "the `ZONE` that it is in"},
		&cli.StringFlag{Name: "zone-from", Usage: "with no --zone, take that of the node at `URL`: kubernetes://node/NAME"},
		&cli.StringFlag{Name: "rack", Usage: "the `RACK` that it is in; each stage is spread over racks"},
	}, logFlags()...)
}

func checkProcessFlags(c *cli.Context) error {
	if c.NArg() > 0 {
		return command.Misuse(c, fmt.Sprintf("%s takes only flags, not %q", c.Command.Name, c.Args().First()))
	}
	for _, flag := range []string{"name", "zone", "rack"} {
		if value := c.String(flag); value != "" && !regexp.MustCompile(namePattern).MatchString(value) {
			return command.Misuse(c, fmt.Sprintf("--%s takes up to 128 letters, digits, '_', '-' and '.', not %q", flag, value))
		}
	}
	if _, _, err := net.SplitHostPort(c.String("listen")); err != nil {
		return command.Misuse(c, "--listen takes HOST:PORT, such as "+command.DefaultServer)
	}
	if c.Int("slots") < 1 {
		return command.Misuse(c, "--slots is at least 1")
	}
	return nil
}

func dataDirectory(c *cli.Context) (string, error) {
	if data := c.String("data"); data != "" {
		return filepath.Abs(data)
	}
	state := os.Getenv("XDG_STATE_HOME")
	if state == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", command.Misuse(c, "there is no home directory, so give --data")
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "tsalps", strings.TrimSuffix(c.Command.Name+"-"+c.String("name"), "-")), nil
}
