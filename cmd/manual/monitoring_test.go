//go:build integration

package manual

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/experiments/rig"
)

func get(address, path string) (string, error) {
	response, err := http.Get("http://" + address + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close() //nolint:errcheck // It is only read.
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func promtool(t *testing.T, input string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "promtool", args...)
	command.Dir, command.Stdin = filepath.Join(root, "deploy/monitoring"), strings.NewReader(input)
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("promtool %s: %v\n%s", args, err, output)
	}
}

func TestTheAlertsFireAsTheyShould(t *testing.T) {
	t.Parallel()
	promtool(t, "", "test", "rules", "alerts_test.yml")
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(read("deploy/monitoring/alerts.yml"), -1) {
		if !strings.Contains(read("deploy/monitoring/alerts_test.yml"), alert[1]) {
			t.Errorf("%s has no test", alert[1])
		}
	}
}

func startPrometheus(t *testing.T, r *rig.Rig, targets ...string) (address string) {
	t.Helper()
	write(t, r.Dir, "prometheus.yml", fmt.Sprintf(
		"{global: {scrape_interval: 500ms}, scrape_configs: [{job_name: tsalps, static_configs: [{targets: %s}]}]}",
		must(json.Marshal(targets))))
	address = must(r.FreeAddress())
	server := exec.CommandContext(t.Context(), "prometheus",
		"--config.file=prometheus.yml", "--storage.tsdb.path=series", "--web.listen-address="+address)
	server.Dir = r.Dir
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	return address
}

// queries returns those of the Grafana dashboard, and one for each metric that an alert uses.
func queries(t *testing.T) []string {
	t.Helper()
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if err := json.Unmarshal([]byte(read("deploy/monitoring/grafana.json")), &dashboard); err != nil || len(dashboard.Panels) == 0 {
		t.Fatalf("the dashboard has no panels: %v", err)
	}
	queries := regexp.MustCompile(`tsalps_\w+`).FindAllString(read("deploy/monitoring/alerts.yml"), -1)
	fill := strings.NewReplacer("$job", "tsalps", "$pipeline", ".*", "$__range", "1m", "$__rate_interval", "1m")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, fill.Replace(target.Expr))
		}
	}
	return queries
}

func TestPrometheusFindsAllThatIsAskedOfACluster(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	server, worker := must(r.Server("s1", "--log-format", "json")), must(r.Worker("w1"))
	prometheus := startPrometheus(t, r, server.Address, worker.Address)
	write(t, r.Dir, "p.yaml", `steps:
  - read: {url: "generate://reddit?rate=3000"}
  - {aggregate: {by: [subreddit], compute: {n: count()}}, cost: 1ms}
  - write: {url: out/}`)
	must(r.Run(t.Context(), "apply", "p.yaml"))

	const rule = `{name: %s, steps: [{read: {url: in.log, follow: true}}, {write: {url: %[1]s/}}]}`
	write(t, r.Dir, "group.yaml", fmt.Sprintf(rule, "a")+"\n---\n"+fmt.Sprintf(rule, "b"))
	must(r.Run(t.Context(), "apply", "group.yaml"))

	deadline := time.Now().Add(time.Minute)
	for _, query := range queries(t) {
		for answer := ""; !strings.Contains(answer, `"value":`); time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%s gives %s", query, answer)
			}
			answer, _ = get(prometheus, "/api/v1/query?query="+url.QueryEscape(query)) // It may still be starting.
		}
	}
	manual := read("docs/monitoring.md")
	for _, process := range r.Processes() {
		metrics := must(get(process.Address, "/metrics"))
		promtool(t, metrics, "check", "metrics")
		for _, name := range regexp.MustCompile(`# TYPE tsalps_(\w+)`).FindAllStringSubmatch(metrics, -1) {
			if !strings.Contains(manual, "`"+name[1]+"`") {
				t.Errorf("the manual lacks the metric %s", name[1])
			}
		}
	}

	server.Kill()
	logged := string(must(os.ReadFile(server.LogFile())))
	for line := range strings.Lines(logged) {
		if !json.Valid([]byte(line)) {
			t.Errorf("the log has %q", line)
		}
	}
	if !strings.Contains(logged, `"msg":"decided","pipeline":"p","action":"start"`) {
		t.Errorf("the log lacks the decision:\n%s", logged)
	}
}
