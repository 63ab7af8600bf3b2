//go:build integration

package browser

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// linkedCommand is a command that has printed a signed-in link, and may still run.
type linkedCommand struct {
	*exec.Cmd
	output       *bufio.Scanner
	page, ticket string
}

func (s site) startLinked(t *testing.T, args ...string) *linkedCommand {
	t.Helper()
	c := &linkedCommand{Cmd: s.Command(t.Context(), args...)}
	output, err := c.StdoutPipe()
	must(t, err)
	must(t, c.Start())
	c.output = bufio.NewScanner(output)
	c.page, c.ticket, _ = strings.Cut(c.awaitLine(t, "#ticket="), "#ticket=")
	c.ticket, _, _ = strings.Cut(c.ticket, "&")
	return c
}

func (c *linkedCommand) awaitLine(t *testing.T, text string) string {
	t.Helper()
	for c.output.Scan() {
		if strings.Contains(c.output.Text(), text) {
			return c.output.Text()
		}
	}
	t.Fatalf("%v ended without saying %q: %v", c.Args, text, c.Wait())
	return ""
}

// shows waits until the answer for a path holds a text.
func (c *linkedCommand) shows(t *testing.T, path, text string) {
	t.Helper()
	await(t, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.page+path, nil)
		must(t, err)
		request.Header.Set("Authorization", "Bearer "+c.ticket)
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		answer, err := io.ReadAll(response.Body)
		if must(t, response.Body.Close()); err == nil && !strings.Contains(string(answer), text) {
			err = fmt.Errorf("%s gives %s", path, answer)
		}
		return err
	})
}

func (c *linkedCommand) interrupt(t *testing.T) {
	t.Helper()
	must(t, c.Process.Signal(os.Interrupt))
	must(t, c.Wait())
}

func TestATunnelOutlastsTheServerThatItWasGiven(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, name := range []string{"s1", "s2", "s3"} {
		server, err := s.Server(name, "--no-worker")
		must(t, err)
		await(t, server.Ready)
	}
	first := s.Process("s1")
	tunnel := s.startLinked(t, "dashboard", "--server", first.Address, "--tunnel", "--read-only")
	tunnel.shows(t, "v1/members", `"leader":"s1"`)
	first.Kill()
	tunnel.shows(t, "v1/members", `"state":"lost"`)
	tunnel.shows(t, "v1/caller", `"may_change":false`)
	tunnel.shows(t, "", "<title>")
	tunnel.interrupt(t)
}

func TestTheDemoStaysUpOnlyForSomebodyWhoLooks(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	ignored, watched := s.startLinked(t, "demo", "--duration", "1s"), s.startLinked(t, "demo", "--duration", "8s")
	watched.shows(t, "v1/pipelines", `"name":"fixed"`)
	for ignored.output.Scan() {
		if strings.Contains(ignored.output.Text(), "Ctrl-C") {
			t.Fatal("it stays up for nobody")
		}
	}
	must(t, ignored.Wait())
	watched.awaitLine(t, "until Ctrl-C")
	watched.shows(t, "v1/pipelines/ALPS", `"state":"finished"`)
	watched.interrupt(t)
}

// A name that the browser is told to find on loopback stands for a site that has rebound its own.
func TestAnotherSiteReadsNoMetricsByScriptOrByRebinding(t *testing.T) {
	t.Parallel()
	server, err := newSite(t).Server("s1", "--no-worker")
	must(t, err)
	await(t, server.Ready)
	stranger := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><body><script src="http://%s/metrics"
			onload="document.body.append('script ' + 'ran')" onerror="document.body.append('script ' + 'refused')"></script>`,
			server.Address)
	}))
	defer stranger.Close()
	for address, want := range map[string]string{
		stranger.URL: "script refused",
		"http://" + strings.Replace(server.Address, "127.0.0.1", "rebound.test", 1) + "/metrics": "only by IP address",
	} {
		browser := exec.CommandContext(t.Context(), "chromium", "--headless", "--disable-gpu", "--no-proxy-server",
			"--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage", "--user-data-dir="+t.TempDir(),
			"--host-resolver-rules=MAP rebound.test 127.0.0.1", "--dump-dom", address)
		if os.Geteuid() == 0 {
			browser.Args = append(browser.Args, "--no-sandbox")
		}
		page, err := browser.Output()
		if must(t, err); !strings.Contains(string(page), want) {
			t.Errorf("%s gives %.500s", address, page)
		}
	}
}
