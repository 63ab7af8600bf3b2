package cmd

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/cmd/gauge"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/dataplane"
)

func listCommand() *cli.Command {
	return clientCommand{
		name: "list", usage: "list a cluster's pipelines", example: "list -l site=north -o json",
		flags: []cli.Flag{selectorFlag("list only the pipelines with")},
		action: func(s *session) error {
			selector, err := s.selector()
			if err != nil {
				return err
			}
			client, err := s.connect()
			if err != nil {
				return err
			}
			pages := client.Pages(s.Context.Context, selector)
			if s.json {
				return printJSONArray(s.App.Writer, pages)
			}
			return printList(newPage(s.App.Writer), pages)
		},
	}.build()
}

func printList(text page, pages iter.Seq2[[]view.Summary, error]) error {
	text.head("NAME", "STATE", "TASKS", "READ", "WRITTEN", "REJECTED", "SCALING", "RATE", "LATENCY", "LAG", "PROBLEM")
	text.spare("WRITTEN", "READ", "SCALING", "REJECTED", "LAG", "RATE", "TASKS", "LATENCY")
	for pipelines, err := range pages {
		if err != nil {
			return err
		}
		for i := range pipelines {
			p := &pipelines[i]
			read, written, rejected := countsOf(p)
			text.row(p.Name, gauge.Tone(p).Sprintf("%s", p.State), gauge.Tasks(p), read, written, rejected,
				cmp.Or(strings.Join(p.Controls, ","), "auto"), gauge.Rate(p), gauge.Latency(p), gauge.Lag(p), worstOf(p))
		}
	}
	return text.flush()
}

// countsOf leaves out those that Flink does not tell.
func countsOf(p *view.Summary) (read, written, rejected any) {
	switch {
	case p.Engine != view.Flink:
		return p.Records.Read, p.Records.Written, p.Records.Rejected
	case p.Records.Read > 0:
		return p.Records.Read, "", ""
	default:
		return "", "", ""
	}
}

// worstOf returns the first thing that status would say is amiss.
func worstOf(p *view.Summary) string {
	switch {
	case p.Problem == "" && len(p.Troubles) > 0:
		return troubleText(p.Troubles[0])
	case len(p.Warnings) > 0:
		return cmp.Or(p.Problem, p.Health.Reason, p.Warnings[0])
	default:
		return cmp.Or(p.Problem, p.Health.Reason)
	}
}

func rejectsCommand() *cli.Command {
	return clientCommand{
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
		var reject dataplane.Reject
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
