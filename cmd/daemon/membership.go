package daemon

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
)

// membership is what a process remembers of its cluster, so that it can start again with fewer flags.
type membership struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	// Servers holds addresses. A server leaves out its own.
	Servers []string `json:"servers"`
	// Join is the text of --join, and given has its addresses.
	Join  string `json:"join"`
	given []string
}

// recall returns who a process is: by its flags, or else as it was, or else by default.
func recall(c *cli.Context, data string) (membership, error) {
	join := c.String("join")
	known := membership{Join: join} // An earlier release did not note it, so then it counts as unchanged.
	path := filepath.Join(data, membershipFile)
	text, err := os.ReadFile(path)
	if err == nil {
		if err = json.Unmarshal(text, &known); err != nil && join != "" {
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
	if join != "" {
		given, err := command.ParseAddresses(join)
		if err != nil {
			return known, command.Misuse(c, "--join: "+err.Error())
		}
		if known.Join != join {
			known.Servers = nil // The user may mean another cluster, and the old one must not step in while that is down.
		}
		others := slices.DeleteFunc(known.Servers, func(server string) bool { return slices.Contains(given, server) })
		known.Servers, known.given = slices.Concat(given, others), given
	}
	known.Join = join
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
