package api

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tsalps/tsalps/controller/history"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/label"
)

// Migration is the body of a migration.
type Migration struct {
	Task   string `json:"task" example:"activity/0"`
	Worker string `json:"worker"`
}

type (
	named struct {
		Name string `path:"name"`
	}
	spanning struct {
		Name    string `path:"name"`
		Seconds int    `query:"seconds" minimum:"0" maximum:"31536000" doc:"How far to go back; left out, as far as is known"`
	}
	sampling struct {
		Name  string `path:"name"`
		Step  string `path:"step"`
		After string `query:"after" doc:"The next of the last answer"`
	}
	deleting struct {
		Name           string `path:"name"`
		DiscardBacklog bool   `query:"discard_backlog" doc:"Also delete members whose rows have yet to be delivered"`
	}
	deletingAll struct {
		Selector       string `query:"selector" required:"true" example:"site=north"`
		DiscardBacklog bool   `query:"discard_backlog" doc:"Also delete members whose rows have yet to be delivered"`
	}
	// told is a name with a body.
	told[Body any] struct {
		Name string `path:"name"`
		Body Body
	}
)

const onePipeline = "/pipelines/{name}"

func (s *service) addLooking(c observed) {
	const one = onePipeline
	handle(s, route{"leader", http.MethodGet, leaderPath, local, "Say whom this server takes for the leader"}, s.leader)
	handle(s, route{"caller", http.MethodGet, callerPath, local, "Say what the caller may do"}, s.caller)
	s.addLists(c)
	handle(s, route{"status", http.MethodGet, one, looking, "Describe a pipeline"}, byName(c.Status))
	handle(s, route{"explain", http.MethodGet, one + "/decisions", looking, "List its recent decisions"}, byName(c.Explain))
	handle(s, route{"timeline", http.MethodGet, one + "/timeline", looking, "Get its load, size and latency over time"},
		func(ctx context.Context, in *spanning) (view.Timeline, error) {
			return c.Timeline(ctx, in.Name, time.Duration(in.Seconds)*time.Second)
		})
	handle(s, route{"history", http.MethodGet, one + "/history", looking, "Get its past arrivals"}, byName(c.History))
	download(s, route{"rejects", http.MethodGet, one + "/rejects", looking, "Get its rejected records"}, linesType,
		func(ctx context.Context, in *named, out io.Writer) error { return c.Rejects(ctx, in.Name, out) })
	handle(s, route{"recent-rejects", http.MethodGet, one + "/rejects/recent", looking, "Get the last of those"},
		byName(c.RecentRejects))
	handle(s, route{"sample", http.MethodGet, one + "/steps/{step}/sample", looking, "Get some of the records that pass a step"},
		func(ctx context.Context, in *sampling) (pipeline.Sample, error) {
			return c.Sample(ctx, in.Name, in.Step, in.After)
		})
}

func (s *service) addSteering(c steered) {
	const one = onePipeline
	command(s, route{"stop", http.MethodPost, one + "/stop", changing, "Stop it and keep its state"}, byName(c.Stop))
	command(s, route{"stop-all", http.MethodPost, "/stop", changing, "Stop those that a selector matches"}, bySelector(c.StopAll))
	command(s, route{"rescale", http.MethodPost, one + "/rescale", changing, "Pin the size of a stage"},
		func(ctx context.Context, in *told[view.Rescaling]) (view.Outcome, error) {
			return c.Rescale(ctx, in.Name, in.Body)
		})
	command(s, route{"freeze", http.MethodPost, "/freeze", changing, "Freeze all scaling"},
		func(ctx context.Context, in *struct{ Body *view.Expiry }) (view.Outcome, error) {
			return c.Freeze(ctx, *cmp.Or(in.Body, &view.Expiry{}))
		})
	command(s, route{"unfreeze", http.MethodDelete, "/freeze", changing, "Let scaling go on"}, plain(c.Unfreeze))
}

func (s *service) addLifecycle() {
	const one = onePipeline
	c := s.Controller
	s.addSubmitting()
	command(s, route{"start-all", http.MethodPost, "/start", changing, "Start those that a selector matches"},
		bySelector(c.StartAll))
	command(s, route{"delete-all", http.MethodDelete, "/pipelines", changing, "Delete those that a selector matches"},
		func(ctx context.Context, in *deletingAll) (view.Outcome, error) {
			return bySelector(func(ctx context.Context, selector label.Selector) (view.Outcome, error) {
				return c.DeleteAll(ctx, selector, in.DiscardBacklog)
			})(ctx, &selecting{in.Selector})
		})
	command(s, route{"learn", http.MethodPost, one + "/history", changing, "Add to its past arrivals"},
		func(ctx context.Context, in *told[history.History]) (view.Outcome, error) {
			return c.Learn(ctx, in.Name, in.Body)
		})
	command(s, route{"start", http.MethodPost, one + "/start", changing, "Start it from its checkpoint"}, byName(c.Start))
	command(s, route{"delete", http.MethodDelete, one, changing, "Delete it and its state"},
		func(ctx context.Context, in *deleting) (view.Outcome, error) {
			return c.Delete(ctx, in.Name, in.DiscardBacklog)
		})
	command(s, route{"migrate", http.MethodPost, one + "/migrate", changing, "Move a task with its state"},
		func(ctx context.Context, in *told[Migration]) (view.Outcome, error) {
			return c.Migrate(ctx, in.Name, in.Body.Task, in.Body.Worker)
		})
}

func (s *service) addCluster() {
	const one, restorePath = "/members/{name}", "/restore"
	c := s.Controller
	handle(s, route{"members", http.MethodGet, "/members", looking, "List the servers and workers"}, plain(c.Members))
	handle(s, route{"topology", http.MethodGet, "/topology", looking, "Say where tasks run, and what each loss would cost"},
		plain(c.Topology))
	command(s, route{"drain", http.MethodPost, one + "/drain", changing, "Move all tasks off a worker"}, byName(c.Drain))
	command(s, route{"remove", http.MethodDelete, one, changing, "Remove a server or a lost worker"}, byName(c.Remove))
	// A backup changes nothing, but it holds all the state of every pipeline.
	download(s, route{"backup", http.MethodGet, "/backup", changing, "Get a backup of all pipelines"}, archiveType,
		func(ctx context.Context, _ *struct{}, out io.Writer) error { return c.Backup(ctx, out) })
	command(s, route{"restore", http.MethodPost, restorePath, changing, "Load a backup into a cluster with no pipelines"},
		func(ctx context.Context, in *upload) (view.Outcome, error) { return c.Restore(ctx, in.body) })
	s.api.OpenAPI().Paths[prefix+restorePath].Post.RequestBody = &huma.RequestBody{Required: true, Content: binary(archiveType)}
}

func plain[Out any](method func(context.Context) (Out, error)) func(context.Context, *struct{}) (Out, error) {
	return func(ctx context.Context, _ *struct{}) (Out, error) { return method(ctx) }
}

func byName[Out any](method func(context.Context, string) (Out, error)) func(context.Context, *named) (Out, error) {
	return func(ctx context.Context, in *named) (Out, error) { return method(ctx, in.Name) }
}
