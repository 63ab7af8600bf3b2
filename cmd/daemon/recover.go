package daemon

import (
	"fmt"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/raftstore"
)

// RecoverCommand returns tsalps cluster recover.
func RecoverCommand() *cli.Command {
	return &cli.Command{
		Name: "recover", Usage: "make a stopped server a cluster by itself, when most servers are gone for good",
		Description: "Run it on one survivor only. The other servers must join again with empty directories.\n\n" +
			"Example: tsalps cluster recover --data /var/lib/tsalps",
		Flags: []cli.Flag{&cli.StringFlag{Name: "data", Usage: "the server's `DIR`"}},
		Action: func(c *cli.Context) error {
			if c.NArg() > 0 || c.String("data") == "" {
				return command.Misuse(c, "recover takes the stopped server's directory as --data, and no arguments")
			}
			server, err := raftstore.Recover(filepath.Join(c.String("data"), raftFolder))
			if err == nil {
				_, err = fmt.Fprintf(c.App.Writer, "%s is now the only server: start it, then join the others with empty directories\n",
					display.Inert(server.Name))
			}
			return err
		},
	}
}
