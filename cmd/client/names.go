package client

import (
	"context"
	"strings"
	"unicode"

	"github.com/tsalps/tsalps/cmd/complete"
	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/controller/view"
)

// Names returns what a cluster has for a placeholder in the help, and none where a request fails.
func Names(ctx context.Context, client *api.Client, placeholder string, line complete.Line) (names []string) {
	switch placeholder {
	case "NAME":
		names = pipelineNames(ctx, client, line.Word)
	case "WORKER", "MEMBER":
		members, _ := client.Members(ctx)
		for _, worker := range members.Workers {
			names = append(names, worker.Name)
		}
		for _, server := range members.Servers {
			if placeholder == "MEMBER" {
				names = append(names, server.Name)
			}
		}
	default:
		status, _ := client.Status(ctx, line.Arguments[0])
		for _, stage := range status.Stages {
			if placeholder == "STEP" {
				names = append(names, stage.Steps...)
				continue
			}
			for _, task := range stage.Tasks {
				names = append(names, task.ID)
			}
		}
	}
	return names
}

// pipelineNames returns the first that start with a word. A shell fills in what all its candidates
// start with, so where there are more it adds one for each way in which those part from the first.
func pipelineNames(ctx context.Context, client *api.Client, word string) (names []string) {
	const mostNames = 200
	for query, common := (view.Query{Prefix: word, Limit: mostNames}), ""; ; query.Limit = 1 {
		page, _ := client.Page(ctx, query)
		for i := range page {
			if names = append(names, page[i].Name); len(names) == 1 {
				common = names[0]
			}
			for !strings.HasPrefix(page[i].Name, common) {
				common = strings.ToValidUTF8(common[:len(common)-1], "")
			}
		}
		if query.After = common + string(unicode.MaxRune); len(page) != query.Limit || common == word {
			return names
		}
	}
}
