package cmd

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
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
		memoryFlag(),
		&cli.IntFlag{Name: "slots", Value: defaultSlots, Usage: "run at most `N` tasks"},
		&cli.StringFlag{Name: "zone", Usage: "the `ZONE` that it is in"},
		&cli.StringFlag{Name: "zone-from", Usage: "with no --zone, take that of the node at `URL`: kubernetes://node/NAME"},
		&cli.StringFlag{Name: "rack", Usage: "the `RACK` that it is in; each stage is spread over racks"},
	}, logFlags()...)
}

// membership is what a process remembers of its cluster, so that it can start again with fewer flags.
type membership struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	// Servers holds addresses. A server leaves out its own.
	Servers []string `json:"servers"`
}

func checkProcessFlags(c *cli.Context) error {
	if c.NArg() > 0 {
		return misuse(c, fmt.Sprintf("%s takes only flags, not %q", c.Command.Name, c.Args().First()))
	}
	for _, flag := range []string{"name", "zone", "rack"} {
		if value := c.String(flag); value != "" && !regexp.MustCompile(namePattern).MatchString(value) {
			return misuse(c, fmt.Sprintf("--%s takes up to 128 letters, digits, '_', '-' and '.', not %q", flag, value))
		}
	}
	if _, _, err := net.SplitHostPort(c.String("listen")); err != nil {
		return misuse(c, "--listen takes HOST:PORT, such as "+defaultServer)
	}
	if c.Int("slots") < 1 {
		return misuse(c, "--slots is at least 1")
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
			return "", misuse(c, "there is no home directory, so give --data")
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "tsalps", strings.TrimSuffix(c.Command.Name+"-"+c.String("name"), "-")), nil
}

// recall returns who a process is: by its flags, or else as it was, or else by default.
func recall(c *cli.Context, data string) (membership, error) {
	var known membership
	path := filepath.Join(data, membershipFile)
	text, err := os.ReadFile(path)
	if err == nil {
		if err = json.Unmarshal(text, &known); err != nil && c.String("join") != "" {
			known, err = membership{}, nil // It is damaged, and the flags say enough.
		}
	}
	if err == nil && known.Version > membershipVersion {
		err = errors.New("a later tsalps wrote it")
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return known, fmt.Errorf("cannot read %q: %w; delete it, and give --name and --join", path, err)
	}
	known.Version, known.Name = membershipVersion, cmp.Or(c.String("name"), known.Name, defaultName(c.Command.Name))
	if c.String("join") != "" {
		given, err := parseAddresses(c.String("join"))
		if err != nil {
			return known, misuse(c, "--join: "+err.Error())
		}
		others := slices.DeleteFunc(known.Servers, func(server string) bool { return slices.Contains(given, server) })
		known.Servers = slices.Concat(given, others)
	}
	return known, nil
}

// defaultName has the role in it, since a server is a worker too and may share its machine with one.
func defaultName(role string) string {
	host, err := os.Hostname()
	if err != nil || !regexp.MustCompile(namePattern).MatchString(host) {
		return role
	}
	return role + "-" + host
}

func (m membership) save(data string) error {
	text, err := json.Marshal(m)
	if err != nil {
		return err
	}
	path := filepath.Join(data, membershipFile)
	if before, _ := os.ReadFile(path); slices.Equal(before, text) {
		return nil
	}
	if err := os.WriteFile(path+".new", text, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
