// Package command has what the families of commands share: exit statuses, checks of flags,
// and the ways to a pipeline file, a history of load and a cluster.
package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"
)

// The exit statuses that scripts rely on.
const (
	StatusFailed   = 1
	StatusUsage    = 2
	StatusRejected = 3
)

// UntilInterrupted returns a context that Ctrl-C or SIGTERM ends.
func UntilInterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
}

// Misuse is the error for a wrong flag or argument. It points to the help.
func Misuse(c *cli.Context, problem string) error {
	pointer := "; see"
	if strings.HasSuffix(problem, "?") {
		pointer = " See"
	}
	return cli.Exit(fmt.Sprintf("%s%s '%s --help'", problem, pointer, c.Command.HelpName), StatusUsage)
}

// UnlessInterrupted returns err, or says that the command was interrupted if that is the cause.
func UnlessInterrupted(c *cli.Context, err error) error {
	if err != nil && c.Err() != nil {
		return errors.New("interrupted")
	}
	return err
}
