//go:build integration

package cmd

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/transport/freeport"
)

// desk is a user's directory and environment, with terminals that tmux emulates.
type desk struct {
	*testing.T
	dir, server string
}

func newDesk(t *testing.T) desk {
	t.Helper()
	return desk{t, t.TempDir(), freeport.For(t)}
}

func (d desk) command(words ...string) *exec.Cmd {
	command := exec.Command(words[0], words[1:]...)
	command.Dir, command.Env = d.dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + d.dir, "XDG_CONFIG_HOME=" + d.dir, "TSALPS_SERVER=" + d.server,
		"LANG=C.UTF-8", "SHELL=/bin/sh",
	}
	return command
}

func (d desk) run(words ...string) string {
	d.Helper()
	var complaint strings.Builder
	command := d.command(words...)
	command.Stderr = &complaint
	out, err := command.Output()
	if err != nil {
		d.Fatalf("%q: %v: %s", words, err, &complaint)
	}
	return string(out)
}

func (d desk) write(name, text string) {
	d.Helper()
	if err := os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o600); err != nil {
		d.Fatal(err)
	}
}

// pane is a shell in a terminal.
type pane struct {
	desk
	socket string
}

func (d desk) open(t *testing.T, width int, shell string) pane {
	t.Helper()
	sockets, err := os.MkdirTemp("", "tmux") //nolint:usetesting // The path of a socket has to be short.
	if err != nil {
		t.Fatal(err)
	}
	p := pane{desk{t, d.dir, d.server}, filepath.Join(sockets, "socket")}
	p.tmux("-u", "-f", os.DevNull, "new-session", "-d", "-x", fmt.Sprint(width), "-y", "30", shell)
	t.Cleanup(func() {
		p.tmux("kill-server")
		_ = os.RemoveAll(sockets)
	})
	p.await(`\S`) // Keys that come before the prompt would be echoed ahead of it.
	return p
}

func (p pane) tmux(words ...string) string {
	p.Helper()
	return p.run(append([]string{"tmux", "-S", p.socket}, words...)...)
}

func (p pane) press(keys ...string) { p.tmux(append([]string{"send-keys"}, keys...)...) }

// await returns the screen once it matches.
func (p pane) await(pattern string) string {
	p.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if screen := p.tmux("capture-pane", "-p"); regexp.MustCompile("(?m)" + pattern).MatchString(screen) {
			return screen
		} else if time.Now().After(deadline) {
			p.Fatalf("gave up waiting for %q in:\n%s", pattern, screen)
		}
	}
}

func TestProgressLeavesNoTraceAmongRows(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.write("in.txt", strings.Repeat("row\u202e\n", 20))
	d.write("slow.yaml", `steps: [{read: {url: in.txt}}, {filter: "true", cost: 150ms, parallelism: 1}, {write: {url: "-"}}]`)
	p := d.open(t, 80, "sh")
	p.press("tsalps run slow.yaml", "Enter")
	p.await(`^slow: .*\d/s, \d tasks`)
	screen := p.await(`output: 20 rows to standard output`)
	if len(regexp.MustCompile(`(?m)^\{"line":"row\\u202e"\}$`).FindAllString(screen, -1)) != 20 || strings.Contains(screen, "/s, ") {
		t.Errorf("the screen is:\n%s", screen)
	}
}

func TestLookingAtACluster(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	server := d.command("sh", "-c", "exec tsalps server --name alpha --data data --listen $TSALPS_SERVER")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	d.write("keys.txt", strings.Repeat("\x1b[2J\u202e\u009b漢\n", 50))
	d.write("orders.yaml", `steps:
  - read: {url: keys.txt, replay: {rate: 500, loop: true}}
  - {name: totals, aggregate: {by: [line], compute: {n: count()}, emit: 100ms}}
  - write: {url: out/}
`)
	for deadline := time.Now().Add(time.Minute); d.command("tsalps", "apply", "orders.yaml").Run() != nil; {
		if time.Now().After(deadline) {
			d.run("tsalps", "apply", "orders.yaml")
		}
	}
	t.Run("together", func(t *testing.T) {
		t.Run("tail", func(t *testing.T) { checkTail(t, d) })
		for shell, setUp := range map[string]string{
			"bash --norc":      `eval "$(tsalps completion bash)"`,
			"zsh -f":           `autoload compinit; compinit -uD; eval "$(tsalps completion zsh)"`,
			"fish --no-config": `set fish_autosuggestion_enabled 0; tsalps completion fish | source`,
		} {
			t.Run(shell, func(t *testing.T) { checkCompletion(t, d, shell, setUp) })
		}
	})

	p := d.open(t, 50, "sh")
	p.press("before=$(stty -g); tsalps top; test $before = $(stty -g) && echo restored", "Enter")
	p.await(`> orders +healthy`)
	p.press("Enter")
	p.await(`^"\\x1b\[2J\\u202e\\u009b漢" +100%`)
	p.tmux("resize-window", "-x", "100")
	p.await(`RATE +PARTITIONING +BUSIEST TASK`)
	if err := server.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	p.await(`Cut off`)
	p.press("C-c")
	if screen := p.await(`^restored$`); strings.Contains(screen, "orders") {
		t.Errorf("top is still on the screen:\n%s", screen)
	}
}

func checkTail(t *testing.T, d desk) {
	t.Helper()
	t.Parallel()
	p := d.open(t, 80, "sh")
	d = p.desk
	var row struct{ Line string }
	text := d.run("tsalps", "tail", "orders", "totals", "-n", "1")
	err := json.Unmarshal([]byte(text), &row)
	if err != nil || row.Line != "\x1b[2J\u202e\u009b漢" || strings.Contains(text, "\u202e") {
		t.Errorf("tail printed %q: %v", text, err)
	}
	p.press("tsalps tail orders read >/dev/null", "Enter")
	p.await(`this is a sample`)
	d.run("tsalps", "rescale", "orders", "totals", "3")
	d.run("sh", "-c", "tsalps tail orders totals | head -n 2")
	frame := d.run("tsalps", "top")
	if !regexp.MustCompile(`(?m)^orders +\w+`).MatchString(frame) || strings.Contains(frame, "\x1b") {
		t.Errorf("top printed %q", frame)
	}
}

func checkCompletion(t *testing.T, d desk, shell, setUp string) {
	t.Helper()
	t.Parallel()
	p := d.open(t, 120, shell)
	p.press(setUp+"; echo re''ady", "Enter")
	p.await(`^ready$`)
	tries := 0
	for typed, want := range map[string]string{
		"tsalps resc":                               "tsalps rescale",
		"tsalps run --overw":                        "run --overwrite",
		"tsalps run orders.y":                       "run orders.yaml",
		"tsalps run --data=dat":                     "--data=data",
		"tsalps list --output=j":                    "--output=json",
		"tsalps tail ord":                           "tail orders",
		"tsalps tail orders tot":                    "orders totals",
		"tsalps migrate orders totals/0 al":         "totals/0 alpha",
		"tsalps status --server " + d.server + " o": d.server + " orders",
	} {
		// A busy machine may miss the time-out, and a user would then press the key again.
		for deadline := time.Now().Add(time.Minute); ; {
			// The mark tells this try from the last. Running a command between them would let keys reach the terminal unedited.
			tries++
			mark := fmt.Sprint("%", tries, "%")
			p.press("C-u", "C-l", typed, "Tab", mark)
			screen := p.await(regexp.QuoteMeta(typed) + ".*" + mark)
			if strings.Contains(screen, want) {
				break
			} else if time.Now().After(deadline) {
				t.Fatalf("%q was not completed to %q:\n%s", typed, want, screen)
			}
		}
	}
}
