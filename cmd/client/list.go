package client

import (
	"cmp"
	"iter"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/gauge"
	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/controller/view"
)

func listCommand() *cli.Command {
	return definition{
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
				return screen.PrintJSONArray(s.App.Writer, pages)
			}
			return printList(screen.NewPage(s.App.Writer), pages)
		},
	}.build()
}

func printList(text *screen.Page, pages iter.Seq2[[]view.Summary, error]) error {
	text.Head("NAME", "STATE", "TASKS", "READ", "WRITTEN", "REJECTED", "SCALING", "RATE", "LATENCY", "LAG", "PROBLEM")
	text.Spare("WRITTEN", "READ", "SCALING", "REJECTED", "LAG", "RATE", "TASKS", "LATENCY")
	for pipelines, err := range pages {
		if err != nil {
			return err
		}
		for i := range pipelines {
			p := &pipelines[i]
			read, written, rejected := countsOf(p)
			text.Row(p.Name, gauge.Tone(p).Sprintf("%s", p.State), gauge.Tasks(p), read, written, rejected,
				cmp.Or(strings.Join(p.Controls, ","), "auto"), gauge.Rate(p), gauge.Latency(p), gauge.Lag(p), worstOf(p))
		}
	}
	return text.Flush()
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
