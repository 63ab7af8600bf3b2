package cmd

import (
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"tsalps": func() { os.Exit(Main(os.Args)) }})
}

// TestScripts runs the real process, with its signals, pipes and exit statuses.
func TestScripts(t *testing.T) { runScripts(t, "testdata/script") }

func runScripts(t *testing.T, dir string) {
	t.Helper()
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", root)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "await": await, "scrape": scrape},
	})
}

// status N COMMAND... runs a command that must exit with N.
func status(script *testscript.TestScript, _ bool, args []string) {
	got, err := 0, script.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		script.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		script.Fatalf("the exit status is %d", got)
	}
}

// await FILE PATTERN waits until a file matches.
func await(script *testscript.TestScript, _ bool, args []string) {
	poll(script, args[1], func() []byte {
		text, _ := os.ReadFile(script.MkAbs(args[0])) // It may not be there yet.
		return text
	})
}

// scrape FILE PATTERN waits until the page at the URL in a file matches.
func scrape(script *testscript.TestScript, _ bool, args []string) {
	url := regexp.MustCompile(`http://\S+`).FindString(script.ReadFile(args[0]))
	poll(script, args[1], func() []byte {
		response, err := http.Get(url)
		script.Check(err)
		page, err := io.ReadAll(response.Body)
		script.Check(errors.Join(err, response.Body.Close()))
		return page
	})
}

func poll(script *testscript.TestScript, pattern string, read func() []byte) {
	wanted := regexp.MustCompile("(?m)" + pattern)
	for deadline := time.Now().Add(time.Minute); !wanted.Match(read()); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			script.Fatalf("gave up waiting for %q in:\n%s", pattern, read())
		}
	}
}
