//go:build integration

package browser

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// glanceInterval keeps the looking from taking the processor that the page needs.
const glanceInterval = 50 * time.Millisecond

// chromium is a running browser.
type chromium struct{ ctx context.Context }

func startChromium(t *testing.T) chromium {
	t.Helper()
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath("chromium"), chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun,
		chromedp.WindowSize(1400, 1000), chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(patience),
	}
	for _, feature := range []string{"quic", "background-networking", "component-update", "sync", "dev-shm-usage"} {
		options = append(options, chromedp.Flag("disable-"+feature, true))
	}
	allocator, release := chromedp.NewExecAllocator(t.Context(), options...)
	ctx, stop := chromedp.NewContext(allocator)
	t.Cleanup(release)
	t.Cleanup(stop)
	must(t, chromedp.Do(ctx))
	return chromium{ctx}
}

// tab is one window. Its test fails if the page writes to the console anything that the test does not expect.
type tab struct {
	*testing.T
	ctx context.Context

	mu       sync.Mutex
	console  []string
	expected []string
}

func (c chromium) open(t *testing.T, address string) *tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(c.ctx)
	tb := &tab{T: t, ctx: ctx}
	messages := chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			tb.mu.Lock()
			if message.Type != chromedp.ConsoleDebug {
				tb.console = append(tb.console, message.String()+" at "+message.URL)
			}
			tb.mu.Unlock()
		}
	})
	t.Cleanup(func() {
		closeTab()
		listening.Wait()
		for _, message := range tb.console {
			if !slices.ContainsFunc(tb.expected, func(text string) bool { return strings.Contains(message, text) }) {
				t.Error("in the console:", message)
			}
		}
	})
	tb.do(chromedp.Navigate(address))
	return tb
}

// expect allows messages with these texts in the console. The browser itself writes one for each request that fails.
func (tb *tab) expect(texts ...string) { tb.expected = append(tb.expected, texts...) }

func (tb *tab) logged() string {
	tb.mu.Lock()
	defer tb.mu.Unlock()
	return strings.Join(tb.console, "\n")
}

func (tb *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	tb.Helper()
	must(tb.T, chromedp.Do(tb.ctx, steps...))
}

// eval returns the value of a script as text, once it is there.
func (tb *tab) eval(script string) string {
	tb.Helper()
	script = "Promise.resolve(" + script + ").then(String)"
	value, err := chromedp.Run(tb.ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
	must(tb.T, err)
	return value
}

// require fails unless a condition holds now.
func (tb *tab) require(condition string) {
	tb.Helper()
	if tb.eval("Boolean("+condition+")") != "true" {
		tb.fail(condition)
	}
}

// until waits for a condition.
func (tb *tab) until(condition string) {
	tb.Helper()
	for deadline := time.Now().Add(patience); tb.eval("Boolean("+condition+")") != "true"; time.Sleep(glanceInterval) {
		if time.Now().After(deadline) {
			tb.fail(condition)
		}
	}
}

func (tb *tab) fail(condition string) {
	tb.Helper()
	tb.Fatalf("want %s\nat %s, which says:\n%s", condition, tb.eval("location.hash"), tb.eval("document.body.innerText"))
}

// element returns a script for the first element that matches a selector, can be seen, and holds a text.
func element(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%s)].find((e) => e.checkVisibility() && e.textContent.includes(%s))",
		quoted(selector), quoted(text))
}

func (tb *tab) see(selector, text string) {
	tb.Helper()
	tb.until(element(selector, text))
}

func (tb *tab) click(selector, text string) {
	tb.Helper()
	tb.until("((e) => e && (e.focus(), e.click(), true))(" + element(selector, text) + ")")
}

// fill gives a field a value, as typing or choosing would.
func (tb *tab) fill(selector, value string) {
	tb.Helper()
	tb.until(fmt.Sprintf(`((e) => e && (e.value = %s, ['input', 'change'].every((type) => e.dispatchEvent(new Event(type)))))(%s)`,
		quoted(value), element(selector, "")))
}

func (tb *tab) press(keys string) {
	tb.Helper()
	tb.do(chromedp.KeyEvent(keys))
}

func (tb *tab) visit(fragment string) {
	tb.Helper()
	tb.eval("new Promise((done) => { onhashchange = done; location.hash = " + quoted(fragment) + " })")
}

// watchRequests has the page list in window.requests what it asks for from now on.
func (tb *tab) watchRequests() {
	tb.Helper()
	tb.eval(`((real) => { window.requests = []; window.fetch = (url, options) => (requests.push(url), real(url, options)) })(fetch)`)
}
