package client

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/dataplane/rejects"
)

func rejectsCommand() *cli.Command {
	return definition{
		name: "rejects", usage: "print the records that a pipeline rejected, and why", arguments: "NAME",
		details: "With -o json it prints one object a line.", example: "rejects subreddit-activity",
		action: func(s *session) error {
			client, err := s.connect()
			if err != nil {
				return err
			}
			lines, arriving := io.Pipe()
			go func() { arriving.CloseWithError(client.Rejects(s.Context.Context, s.argument(0), arriving)) }()
			out := bufio.NewWriter(s.App.Writer)
			err = printRejects(out, json.NewDecoder(lines), s.json)
			return errors.Join(cmp.Or(out.Flush(), err), lines.Close())
		},
	}.build()
}

func printRejects(out io.Writer, lines *json.Decoder, asJSON bool) error {
	for {
		var line json.RawMessage
		var reject rejects.Reject
		err := lines.Decode(&line)
		switch {
		case err == io.EOF: //nolint:errorlint // An error that wraps it is a lost connection.
			return nil
		case err != nil:
		case asJSON:
			_, err = fmt.Fprintln(out, display.InertJSON(line))
		default:
			if err = json.Unmarshal(line, &reject); err == nil {
				_, err = fmt.Fprintf(out, "%s\n  %s\n", display.Inert(reject.Place()+": "+reject.Reason), display.Inert(reject.Record))
			}
		}
		if err != nil {
			return err
		}
	}
}
