//go:build integration

package history_test

import (
	"fmt"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/history"
	"github.com/tsalps/tsalps/transport/freeport"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startPrometheus serves the samples, which are OpenMetrics text, for as long as the test runs.
func startPrometheus(t *testing.T, samples string) string {
	t.Helper()
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "samples"), []byte(samples+"# EOF\n"), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "prometheus.yml"), nil, 0o600))
	fill := exec.CommandContext(t.Context(), "promtool", "tsdb", "create-blocks-from", "openmetrics", "samples", "data")
	fill.Dir = dir
	if output, err := fill.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	address := freeport.For(t)
	server := exec.CommandContext(t.Context(), "prometheus",
		"--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address="+address)
	server.Dir = dir
	check(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	url := "http://" + address
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		response, err := http.Get(url + "/-/ready")
		if err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			return url
		}
	}
	t.Fatal("Prometheus did not become ready")
	return ""
}

func TestHistoryFromARealPrometheus(t *testing.T) {
	// Two partitions get 10 and 20 records a second for seven hours, and nothing is scraped in the fourth.
	start := time.Now().Add(-8 * time.Hour).Truncate(time.Hour)
	var samples strings.Builder
	for partition := 1; partition <= 2; partition++ {
		for minute := range int64(7*60 + 1) {
			if minute/60 != 3 {
				fmt.Fprintf(&samples, "in_total{partition=\"%d\"} %d %d\n", partition, int64(partition)*600*minute, start.Unix()+60*minute)
			}
		}
	}
	request := history.Request{
		From:  startPrometheus(t, samples.String()),
		Until: start.Add(7 * time.Hour), Span: 7*time.Hour - 10*time.Minute, Step: time.Second,
	}
	for query, per := range map[string]string{"sum(rate(in_total[5m]))": "", "sum(increase(in_total[5m]))": "5m"} {
		request.Query, request.Per = query, per
		series, err := history.Load(t.Context(), request)
		check(t, err)
		if want := int(request.Span/time.Second) + 1; len(series.Values) != want || !series.Time(want-1).Equal(request.Until) {
			t.Fatalf("%s: got %d values from %v, want %d", query, len(series.Values), series.Start, want)
		}
		for i, value := range series.Values {
			// Prometheus extrapolates at the edges of the gap.
			minute := series.Time(i).Sub(start).Minutes()
			if minute > 185 && minute < 240 && !math.IsNaN(value) || (minute < 179 || minute > 246) && !(math.Abs(value-30) < 1e-6) {
				t.Fatalf("%s: got %v at minute %v", query, value, minute)
			}
		}
	}
	for query, want := range map[string]string{
		"rate(in_total[5m])":      "several series",
		`in_total{partition="1"}`: "a counter",
		"sum(rate(in_total[5m])":  "parse error",
		"missing":                 "no numbers",
		"vector(0)/0":             "no numbers",
	} {
		request.Query, request.Step = query, time.Minute
		if _, err := history.Load(t.Context(), request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", query, err, want)
		}
	}
}
