package cmd

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/controller/flink/flinktest"
)

func TestAuditKeepsNamesAsTextInEveryOutput(t *testing.T) {
	const name = "<script>\x1b[2J\u009b</script>"
	fake := flinktest.NewFake(t, flinktest.Options{TaskManagers: 3, Slots: 4})
	fake.Submit(flinktest.Load{Name: name, Rates: []int{2500}, Cost: time.Millisecond, Parallelism: 10})
	fake.Submit(flinktest.Load{Name: "idle", Checkpoint: -1})
	for output, patterns := range map[string][]string{
		"text": {
			`Jobs take 11 of 12 slots on 3 TaskManagers\. .* 4 slots \(7 saved\), on 1 TaskManager \(2 saved\)`,
			`<script>\\x1b\[2J\\u009b</script> +oversized +work +10 +3 `,
			`work +10 +3 +2\.5k/s`, `cannot be managed yet: .* no checkpoints`,
		},
		"json": {`"name": "\\u003cscript\\u003e\\u001b`, `"saved": 7`, `"bottleneck": "work"`},
		"html": {`<h2>&lt;script&gt;\\x1b\[2J\\u009b&lt;/script&gt;</h2>`, `11 → 4`},
	} {
		t.Run(output, func(t *testing.T) {
			t.Parallel()
			pasted := strings.TrimPrefix(fake.URL, "http://") + "/#/job/running"
			out, err := exec.Command("tsalps", "audit", pasted, "--for", "1s", "-o", output).Output()
			if err != nil || strings.ContainsAny(string(out), "\x1b\u009b") || output == "json" && !json.Valid(out) {
				t.Fatalf("got %v:\n%s", err, out)
			}
			for _, pattern := range patterns {
				if !regexp.MustCompile(pattern).Match(out) {
					t.Errorf("%s is not in:\n%s", pattern, out)
				}
			}
		})
	}
}

func TestAuditSaysWhatIsWrongAndShowsNoSecret(t *testing.T) {
	proxy := flinktest.NewProxy(t, flinktest.NewFake(t, flinktest.Options{}).URL)
	proxy.Spoil(flinktest.ErrorPage)
	for _, c := range []struct {
		args   []string
		status int
		says   string
	}{
		{[]string{"--help"}, 0, "TSALPS_FLINK_TOKEN"},
		{nil, command.StatusUsage, "give one URL"},
		{[]string{proxy.URL, "-o", "xml"}, command.StatusUsage, "text, json or html"},
		{[]string{proxy.URL, "--user", "me"}, command.StatusUsage, "keep one of them"},
		{[]string{proxy.URL}, command.StatusFailed, "502 Bad Gateway: No upstream is healthy"},
	} {
		command := exec.Command("tsalps", append([]string{"audit"}, c.args...)...)
		command.Env = append(os.Environ(), "TSALPS_FLINK_TOKEN=hunter2")
		out, err := command.CombinedOutput()
		if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
			t.Fatal(err)
		}
		said := string(out)
		if command.ProcessState.ExitCode() != c.status || !strings.Contains(said, c.says) || strings.Contains(said, "hunter2") {
			t.Errorf("%q gave %v:\n%s", c.args, err, out)
		}
	}
}
