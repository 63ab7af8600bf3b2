package top

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/controller/view"
)

// briefLines is the room under the list for more on the chosen pipeline.
const briefLines = 5

// board is the state of the screen.
type board struct {
	// open names the pipeline that is shown in full, if any. chosen names the one
	// that the cursor is on, so the cursor stays with it when the order changes.
	open, chosen string
	// selector and search narrow the list, and typing says that keys go to the search.
	selector, search string
	typing           bool
	// all and one are the last snapshots of the list, and of the open pipeline.
	all, one Snapshot
	// failure is that of the last try at a snapshot.
	failure error
	// first is the first line in sight of the list or of the open pipeline, and page how many were in sight.
	first, page int
}

func (b *board) focus() Focus {
	if b.open != "" {
		return Focus{Name: b.open}
	}
	return Focus{Selector: b.selector, Search: b.search}
}

// take notes the outcome of asking about a focus.
func (b *board) take(focus Focus, snapshot Snapshot, err error) {
	name := focus.Name
	switch refusal, refused := errors.AsType[*api.Error](err); {
	case focus != b.focus():
	case refused && refusal.Status == http.StatusNotFound && name != "":
		b.press(screen.Back)
	case err != nil:
		b.failure = err
	case name == "":
		b.all, b.failure = snapshot, nil
	default:
		b.one, b.failure = snapshot, nil
	}
}

func (b *board) cursor() int {
	return max(slices.IndexFunc(b.all.rows(), func(p view.Summary) bool { return p.Name == b.chosen }), 0)
}

// strike reports whether the user wants to quit.
func (b *board) strike(stroke screen.Stroke) (quit bool) {
	if search, edited := stroke.Edit(b.search); edited && b.typing {
		b.search = search
		return false
	}
	b.press(stroke.Key())
	return stroke.Key() == screen.Quit
}

func (b *board) press(key screen.Key) {
	const far = 1 << 30
	moves := map[screen.Key]int{
		screen.Up: -1, screen.Down: 1, screen.PageUp: -b.page, screen.PageDown: b.page, screen.Home: -far, screen.End: far,
	}
	switch pipelines := b.all.rows(); {
	case b.open != "" && key == screen.Back:
		b.open, b.chosen, b.first = "", b.open, 0
	case b.open != "":
		b.first += moves[key]
	case key == screen.Search, key == screen.Open && b.typing:
		b.typing = key == screen.Search
	case key == screen.Back:
		b.search, b.typing = "", false
	case len(pipelines) == 0:
	case key == screen.Open:
		b.open, b.one, b.first = pipelines[b.cursor()].Name, Snapshot{}, 0
	case moves[key] != 0:
		b.chosen = pipelines[min(max(b.cursor()+moves[key], 0), len(pipelines)-1)].Name
	}
}

// draw returns exactly the lines of a screen.
func (b *board) draw(medium display.Medium, now time.Time) []string {
	shown, help, body := &b.all, "↑↓ choose  enter open  / search  q quit", b.list
	switch {
	case b.open != "":
		shown, help, body = &b.one, "↑↓ scroll  esc back  q quit", b.pipeline
	case b.typing:
		help = "search: " + b.search + "▏  enter keep  esc clear"
	case b.search != "":
		help = "search: " + b.search + "  enter open  esc clear  q quit"
	}
	lines := []string{medium.Line(display.Faint.Sprintf("loading…"))}
	if !shown.At.IsZero() {
		lines[0] = medium.Line(shown.title()...)
	}
	if b.failure != nil {
		notice := "Cut off, and trying again"
		if !shown.At.IsZero() {
			notice += "; the figures are " + now.Sub(shown.At).Round(time.Second).String() + " old"
		}
		cause, _, _ := strings.Cut(b.failure.Error(), "\n")
		lines = append(lines, paragraph(medium, display.Bad.Sprintf("%s: %s", notice, cause))...)
	}
	if lines = append(lines, ""); !shown.At.IsZero() {
		lines = append(lines, body(medium, max(medium.Height-len(lines)-1, 2))...)
	}
	return append(exactly(lines, medium.Height-1), medium.Line(display.Faint.Sprintf("%s", help)))
}

func (b *board) list(medium display.Medium, room int) []string {
	pipelines, cursor := b.all.rows(), b.cursor()
	if len(pipelines) == 0 {
		return b.all.overview(medium, nil, nil)
	}
	b.page = min(max(room-1-briefLines, room/2), len(pipelines))
	b.first = min(max(b.first, cursor+1-b.page), cursor, len(pipelines)-b.page)
	lines, more := b.all.overview(medium, pipelines[b.first:b.first+b.page], &pipelines[cursor]), ""
	if b.page < len(pipelines) {
		more = fmt.Sprintf("  %d to %d of %d", b.first+1, b.first+b.page, len(pipelines))
	}
	if unlisted := b.all.Matches - len(b.all.Pipelines); unlisted > 0 {
		more += fmt.Sprintf("  (%d more are not listed: search for them)", unlisted)
	}
	return slices.Concat(lines, []string{medium.Line(display.Faint.Sprintf("%s", more))}, b.all.brief(medium, &pipelines[cursor]))
}

func (b *board) pipeline(medium display.Medium, room int) []string {
	lines := b.one.detail(medium)
	b.page, b.first = room, max(min(b.first, len(lines)-room), 0)
	return lines[b.first:]
}

func exactly(lines []string, count int) []string {
	return append(lines[:min(len(lines), count)], make([]string, max(count-len(lines), 0))...)
}
