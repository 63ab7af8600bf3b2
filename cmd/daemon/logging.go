package daemon

import (
	"fmt"
	"log/slog"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
)

func logFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{
			Name: "log-format", Value: "text", EnvVars: []string{"TSALPS_LOG_FORMAT"}, Usage: "log as `FORMAT`: text or json",
		},
		&cli.StringFlag{Name: "log-level", Value: "info", Usage: "log from `LEVEL` up: info, warn or error"},
	}
}

// newLogger returns the log of a server or a worker.
func newLogger(c *cli.Context) (*slog.Logger, error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(c.String("log-level"))); err != nil {
		return nil, command.Misuse(c, fmt.Sprintf("--log-level is info, warn or error, not %q", c.String("log-level")))
	}
	switch options := (&slog.HandlerOptions{Level: level}); c.String("log-format") {
	case "text":
		return slog.New(slog.NewTextHandler(c.App.ErrWriter, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(c.App.ErrWriter, options)), nil
	default:
		return nil, command.Misuse(c, fmt.Sprintf("--log-format is text or json, not %q", c.String("log-format")))
	}
}
