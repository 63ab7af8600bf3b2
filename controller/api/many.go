package api

import (
	"context"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"strconv"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline/label"
)

// pageLength is how many pipelines the client asks for at once.
const pageLength = 5000

type (
	paging struct {
		Selector string `query:"selector" doc:"Only those with such labels" example:"site=north,tier!=test"`
		Search   string `query:"search" doc:"Only those with this text in their names"`
		Prefix   string `query:"prefix" doc:"Only those whose names start so"`
		After    string `query:"after" doc:"The last name of the page before"`
		Limit    int    `query:"limit" minimum:"0" doc:"The length of a page; left out, all come at once"`
	}
	sifting struct {
		Selector string `query:"selector" doc:"Only those with such labels"`
		Search   string `query:"search" doc:"Only those with this text in their names"`
		Limit    int    `query:"limit" minimum:"0" maximum:"10000" default:"50" doc:"Only so many, the sick ones first"`
	}
	selecting struct {
		Selector string `query:"selector" required:"true" example:"site=north"`
	}
)

func (s *service) addLists(c listed) {
	handle(s, route{"list", http.MethodGet, "/pipelines", looking, "List the pipelines in order of name"},
		func(ctx context.Context, in *paging) ([]view.Summary, error) { return c.List(ctx, view.Query(*in)) })
	handle(s, route{"overview", http.MethodGet, "/overview", looking, "Sum up the pipelines, and list some"},
		func(ctx context.Context, in *sifting) (view.Overview, error) {
			return c.Overview(ctx, view.Query{Selector: in.Selector, Search: in.Search, Limit: in.Limit})
		})
}

// bySelector refuses an empty one, as an unset variable gives, which would match every pipeline.
func bySelector(
	method func(context.Context, label.Selector) (view.Outcome, error),
) func(context.Context, *selecting) (view.Outcome, error) {
	return func(ctx context.Context, in *selecting) (view.Outcome, error) {
		switch selector, err := label.ParseSelector(in.Selector); {
		case err != nil:
			return view.Outcome{}, view.Invalid("%w", err)
		case selector.Empty():
			return view.Outcome{}, view.Invalid("the selector is empty: name some labels, as in site=north")
		default:
			return method(ctx, selector)
		}
	}
}

// List returns the pipelines in brief, all at once.
func (c *Client) List(ctx context.Context) ([]view.Summary, error) { return c.Page(ctx, view.Query{}) }

// Page returns some pipelines in brief, in order of name.
func (c *Client) Page(ctx context.Context, query view.Query) ([]view.Summary, error) {
	return call[[]view.Summary](ctx, c, get("/pipelines"+parameters(query)), nil)
}

// Pages yields all pipelines that a selector matches, a page at a time. It ends after an error.
func (c *Client) Pages(ctx context.Context, selector string) iter.Seq2[[]view.Summary, error] {
	return func(yield func([]view.Summary, error) bool) {
		for query := (view.Query{Selector: selector, Limit: pageLength}); ; {
			page, err := c.Page(ctx, query)
			if !yield(page, err) || err != nil || len(page) != pageLength {
				return
			}
			query.After = page[len(page)-1].Name
		}
	}
}

// Overview sums up all pipelines, and lists the first of those that the query's selector and search find.
func (c *Client) Overview(ctx context.Context, query view.Query) (view.Overview, error) {
	return call[view.Overview](ctx, c, get("/overview"+parameters(query)), nil)
}

// StopAll stops the pipelines that a selector matches.
func (c *Client) StopAll(ctx context.Context, selector string) (view.Outcome, error) {
	return c.orderAll(ctx, "/stop", selector)
}

// StartAll starts the pipelines that a selector matches.
func (c *Client) StartAll(ctx context.Context, selector string) (view.Outcome, error) {
	return c.orderAll(ctx, "/start", selector)
}

// DeleteAll deletes the pipelines that a selector matches.
func (c *Client) DeleteAll(ctx context.Context, selector string, discardBacklog bool) (view.Outcome, error) {
	path := "/pipelines" + parameters(view.Query{Selector: selector}) + "&" + discarding(discardBacklog)
	return call[view.Outcome](ctx, c, change(http.MethodDelete, path), nil)
}

func discarding(backlog bool) string { return "discard_backlog=" + strconv.FormatBool(backlog) }

func (c *Client) orderAll(ctx context.Context, path, selector string) (view.Outcome, error) {
	return call[view.Outcome](ctx, c, change(http.MethodPost, path+parameters(view.Query{Selector: selector})), nil)
}

func parameters(query view.Query) string {
	values := url.Values{"selector": {query.Selector}, "search": {query.Search}, "prefix": {query.Prefix}, "after": {query.After}}
	if query.Limit > 0 {
		values.Set("limit", strconv.Itoa(query.Limit))
	}
	maps.DeleteFunc(values, func(_ string, value []string) bool { return value[0] == "" })
	return "?" + values.Encode()
}
