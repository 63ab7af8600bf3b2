//go:build integration

package browser

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

// scene is a browser and a cluster. Starting them takes longer than most tests, so all share one.
type scene struct {
	chromium
	site
	link string
}

func TestDashboard(t *testing.T) {
	s := scene{chromium: startChromium(t), site: newCluster(t)}
	s.link = s.run(t, "dashboard")
	t.Run("an empty cluster fills", s.fills)
	t.Run("looking", func(t *testing.T) {
		t.Run("list", s.list)
		t.Run("long list", s.longList)
		t.Run("overview", s.overview)
		t.Run("a lull", s.lull)
		t.Run("hot keys", s.hotKeys)
		t.Run("records", s.records)
		t.Run("map", s.places)
		t.Run("rejects and checkpoints", s.rejectsAndCheckpoints)
		t.Run("cluster", s.cluster)
		t.Run("narrow", s.narrow)
		t.Run("keyboard", s.keyboard)
		t.Run("updates", s.updates)
		t.Run("sign-in", s.signIn)
		t.Run("read-only", s.readOnly)
		t.Run("another origin", s.anotherOrigin)
		t.Run("lone run", s.loneRun)
		t.Run("groups", s.groups)
		t.Run("Flink", s.onFlink)
	})
	t.Run("actions", s.actions)
	t.Run("cut off", s.cutOff)
}

// at opens a signed-in tab on a view.
func (s scene) at(t *testing.T, fragment string) *tab {
	t.Helper()
	tb := s.open(t, s.link)
	tb.visit(fragment)
	return tb
}

func (s scene) address() string { return "http://" + s.Servers() + "/" }

func (s scene) fills(t *testing.T) {
	tb := s.open(t, s.link)
	tb.see(".empty", "No pipelines yet")
	tb.require(`!location.href.includes('ticket') && !document.cookie && !localStorage.length`)
	t.Logf("first paint after %s ms", tb.eval(`new Promise((done) => new PerformanceObserver((paints) =>
		done(Math.round(paints.getEntries().at(-1).startTime))).observe({type: 'paint', buffered: true}))`))
	s.run(t, "apply", "orders.yaml")
	tb.see("h1", "All is well")
	s.run(t, "apply", "others.yaml")
}

func (s scene) signIn(t *testing.T) {
	t.Parallel()
	tb := s.open(t, s.address()+"#/pipelines/orders")
	tb.expect("401")
	tb.fill("input[name=token]", "wrong")
	tb.click("button", "Sign in")
	tb.see("[role=alert]", "did not take")

	tb.fill("input[name=token]", " "+s.run(t, "cluster", "token")+" ")
	tb.click("button", "Sign in")
	tb.see("h1", "orders")
	tb.do(chromedp.Reload())
	tb.see("h1", "orders")

	tb.click("[aria-label='Sign out']", "")
	tb.see("h1", "Sign in")
	tb.require(`!sessionStorage.length && !document.body.textContent.includes('orders')`)
	tb.fill("input[name=token]", s.link)
	tb.click("button", "Sign in")
	tb.see("h1", "orders")

	tb.expect("404")
	tb.visit("#/pipelines/%3Cb%3Enone%")
	tb.see(".empty", `no pipeline "<b>none%"`)
}

func (s scene) readOnly(t *testing.T) {
	t.Parallel()
	tb := s.open(t, s.run(t, "dashboard", "--read-only"))
	tb.see(".top", "Read-only")
	for fragment, selector := range map[string]string{"#/pipelines/orders/stages/totals": ".tasks", "#/cluster": ".worker"} {
		tb.visit(fragment)
		tb.see(selector, "")
		tb.require(`!document.querySelector('main button')`)
	}
	tb.expect("403")
	status := tb.eval(`fetch('v1/pipelines/orders/stop', {method: 'POST',
		headers: {Authorization: 'Bearer ' + sessionStorage.getItem('tsalps.token')}}).then((answer) => answer.status)`)
	if status != "403" {
		t.Errorf("a stop with the read-only link got %s", status)
	}
}

// anotherOrigin goes on from the signed-in dashboard to a page on another port, which is as close as a stranger can be.
func (s scene) anotherOrigin(t *testing.T) {
	t.Parallel()
	stranger := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html><title>Elsewhere</title><body>")
	}))
	defer stranger.Close()
	tb := s.open(t, s.link)
	tb.see(".pipelines", "orders")
	tb.expect("CORS", "Failed to load resource", "frame-ancestors")
	tb.do(chromedp.Navigate(stranger.URL))
	tb.eval("window.target = " + quoted(s.address()))
	tb.require("!sessionStorage.length")

	for _, attempt := range []string{
		`fetch(target + 'v1/pipelines', {credentials: 'include'})`,
		`fetch(target + 'v1/pipelines', {headers: {Authorization: 'Bearer guess'}})`,
		`fetch(target + 'v1/freeze', {method: 'POST', mode: 'no-cors', credentials: 'include'})`,
		`fetch(target + 'v1/pipelines/orders/stop', {method: 'POST', mode: 'no-cors', credentials: 'include'})`,
	} {
		if got := tb.eval(attempt + `.then((answer) => answer.text(), () => '')`); got != "" {
			t.Errorf("%s read %s", attempt, got)
		}
	}
	tb.eval(`new Promise((onload) => document.body.append(Object.assign(document.createElement('iframe'), {src: target, onload})))`)
	await(t, func(context.Context) error {
		if logged := tb.logged(); !strings.Contains(logged, "frame-ancestors") {
			return fmt.Errorf("the frame was not refused: %s", logged)
		}
		return nil
	})
	if state := s.status(t, "orders").State; state == "stopped" || s.frozen(t) {
		t.Errorf("another origin changed something: orders is %s", state)
	}
}

func (s scene) cutOff(t *testing.T) {
	tb := s.open(t, s.link)
	tb.see(".pipelines", "orders")
	tb.expect("Failed to load resource")
	server := s.Process("s1")
	server.Kill()
	tb.see("[role=alert]", "Cut off")
	tb.see(".stale .pipelines", "orders")
	tb.visit("#/cluster")
	tb.see(".empty", "Nothing to show yet")

	must(t, server.Start())
	tb.see("[role=alert]", "open your link again") // What the page has been sending meanwhile is worth nothing.
	_, fragment, _ := strings.Cut(s.link, "#")
	tb.visit("#" + fragment)
	tb.see(".pipelines", "orders")
	tb.see(".pulse", "Live")
	tb.require("!" + element("[role=alert]", "Cut off"))
}
