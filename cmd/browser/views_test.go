//go:build integration

package browser

import (
	"strings"
	"testing"
)

// noMarkup holds while no user's text has become an element, or kept a control character.
const noMarkup = `!document.querySelector('main img') && !/[\x1b\u202e]/.test(document.documentElement.outerHTML)`

func (s scene) list(t *testing.T) {
	t.Parallel()
	tb := s.open(t, s.link)
	tb.see("h1", "1 pipeline needs attention")
	tb.until(`[...document.querySelectorAll('.pipelines a')].map((a) => a.textContent).join() === 'slow,messy,orders'`)
	tb.see(".pipelines tr:first-child", "its goal is 100ms")
	tb.see(".pipelines tr:last-child", "goal 20 s")
	tb.see(".pipelines tr:last-child", "fixed")

	tb.fill("input[type=search]", "ORD")
	tb.until(`document.querySelectorAll('.pipelines tbody tr').length === 1`)
	tb.click(".pipelines a", "orders")
	tb.see("h1", "orders")
	tb.require(`location.hash === '#/pipelines/orders' && document.title.startsWith('orders')`)
}

// longList multiplies the server's answer, since thousands of real pipelines would take minutes.
func (s scene) longList(t *testing.T) {
	t.Parallel()
	tb := s.open(t, s.link)
	tb.see(".pipelines", "orders")
	tb.eval(`((real) => { window.fetch = async (url, options) => {
		const answer = await (await real(url, options)).json();
		const length = Number(new URL(url, location).searchParams.get('limit'));
		const pipelines = Array.from({length}, (_, i) => ({...answer.pipelines[0], name: 'copy-' + i}));
		return Response.json({...answer, matches: 5000, pipelines});
	} })(fetch)`)
	tb.see("footer", "50 of 5,000")
	tb.click("button", "Show more")
	tb.see("footer", "100 of 5,000")
}

// lull draws a second of load and then 99 without, which the server gives as one point.
func (s scene) lull(t *testing.T) {
	t.Parallel()
	tb := s.open(t, s.link)
	tb.see("h1", "")
	drawn := tb.eval(`import(new URL('charts/lanes.js', document.querySelector('script[src]').src)).then(({loadLane}) => {
		const points = [{time: 1000, seconds: 1, load: 10}, {time: 100000, seconds: 99, load: 0}];
		return JSON.stringify(loadLane({points, shown: points[1], x: (time) => time / 1000}, []));
	})`)
	if !strings.Contains(drawn, "L1.00 100.00L100.00 100.00") {
		t.Error("the load does not lie on the floor from the second second on:", drawn)
	}
}

func (s scene) overview(t *testing.T) {
	t.Parallel()
	tb := s.at(t, "#/pipelines/slow")
	tb.see(".stage:has(.bottleneck)", "narrow")
	tb.see(".causes", "Limited")
	tb.until(`document.querySelector('.plot .late')?.getAttribute('d')`)

	tb.visit("#/pipelines/orders")
	tb.until(`['.line.load', '.band', '.line.tasks', '.line.latency', '.line.goal'].every((kind) =>
		document.querySelector('.timeline .plot ' + kind)?.getAttribute('d'))`)
	tb.until(`[...document.querySelectorAll('.marks a')].map((mark) => mark.getBoundingClientRect())
		.every((box, i, all) => i === 0 || box.left >= all[i - 1].right)`)
	tb.click(".marks a", "")
	tb.until(`location.hash.includes('/overview/')`)
	tb.click(".log a", "Scaled up")
	tb.see(".reasons", "Scaled up")
	tb.see(".reasons", "A record took")
	tb.see(".reasons", "New plan")
	tb.click(".log a", "Prediction")
	tb.see(".reasons", "It predicted that")
	tb.require(noMarkup)

	decision := tb.eval("location.hash")
	tb.click("button", "1 h")
	tb.see("[aria-pressed=true]", "1 h")
	s.at(t, decision).see(".reasons", "It predicted that")
}

func (s scene) hotKeys(t *testing.T) {
	t.Parallel()
	tb := s.at(t, "#/pipelines/orders/keys")
	tb.see(".keys tr:first-child code", tamed)
	tb.see(".keys tr:first-child strong", "tasks")
	tb.see("figure", "split by TSA")
	tb.until(`(([hashed, split]) => parseFloat(hashed.textContent) > parseFloat(split.textContent))(
		document.querySelectorAll('figure strong'))`)
	tb.require(noMarkup)

	tb.visit("#/pipelines/slow/keys")
	tb.see(".empty", "no keys")
}

func (s scene) records(t *testing.T) {
	t.Parallel()
	tb := s.at(t, "#/pipelines/orders/records")
	tb.see(".records td", tamed)
	tb.see(".records td", hugeID)
	tb.require(noMarkup)

	tb.click("button", "Pause")
	rows := tb.eval(`document.querySelector('.records').textContent`)
	tb.watchRequests()
	tb.until("requests.length >= 2")
	tb.require(`document.querySelector('.records').textContent === ` + quoted(rows))

	tb.fill("select", "totals")
	tb.see(".records th", "orders")
	tb.require(`location.hash.endsWith('/records/totals')`)
}

func (s scene) places(t *testing.T) {
	t.Parallel()
	tb := s.at(t, "#/pipelines/orders/map")
	tb.see(".map .parallel", "52.2°N")
	tb.see(".map .meridian", "°E")
	tb.see(".map .ruler", " km")
	tb.click(".map", "")
	tb.see(".particulars", hugeID)

	tb.fill("select", "totals")
	tb.see(".empty", "no coordinates")
}

func (s scene) rejectsAndCheckpoints(t *testing.T) {
	t.Parallel()
	tb := s.at(t, "#/pipelines/messy/rejects")
	tb.see(".rejects code", tamed)
	tb.see(".rejects li", "messy.jsonl")
	tb.require(noMarkup)
	tb.click(".tabs a", "Checkpoints")
	tb.see(".checkpoints td", "#")

	tb.visit("#/pipelines/orders/rejects")
	tb.see(".empty", "No record has been rejected")
}

func (s scene) cluster(t *testing.T) {
	t.Parallel()
	tb := s.open(t, s.link)
	tb.click("nav a", "Cluster")
	tb.see(".zone:first-child .rack:last-child", "w2")
	tb.see(".zone:last-child", "Rack r3")
	tb.see(".worker .tag", "totals/0")
	for _, place := range []string{".zone > header", ".rack > header", ".worker >"} {
		tb.see(place+" .loss", " for ")
	}
	tb.see(".servers", "Leader")
	tb.see(".causes", "wanted")
}
