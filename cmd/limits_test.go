package cmd

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// excess is input that is past one limit of docs/limits.md, and what the command has to say of it.
type excess struct {
	want     string
	pipeline string
	// data, unless it is nil, makes the file "in".
	data func() string
}

func numberedLines(format string, count int) string {
	var lines strings.Builder
	for i := range count {
		fmt.Fprintf(&lines, format+"\n", i+1, i)
	}
	return lines.String()
}

func withSteps(steps string) string {
	return "steps:\n- {name: s0, read: {url: in, fields: {n: int, s: string}}}\n" + steps + "\n- write: {url: out}\n"
}

func reading(settings string) string {
	return "rejects: {action: halt}\nsteps:\n- read: {url: in, " + settings + "}\n- write: {url: out}\n"
}

func excessesOfPipelines() []excess {
	many := strings.Repeat
	return []excess{
		{want: "larger than 1 MiB", pipeline: many("x", 2<<20)},
		{want: "more than 40000 keys", pipeline: "steps: [" + many("a,", 500_000) + "]"},
		{want: "nested more than 32 deep", pipeline: "steps: " + many("[", 10_000)},
		{want: "more than 200 blank lines", pipeline: many("\n", 100_000)},
		{want: "larger than 4 MiB", pipeline: "a0: &a0 x\n" + numberedLines("a%[1]d: &a%[1]d [*a%[2]d, *a%[2]d]", 80)},
		{want: "128", pipeline: "name: " + many("x", 100_000) + "\n" + withSteps("")},
		{want: "64 labels", pipeline: "labels:\n" + numberedLines("  l%d: v%d", 65) + withSteps("")},
		{want: "at most 1000 steps", pipeline: withSteps(many("- filter: true\n", 1000))},
		{want: "at most 1000 fields", pipeline: withSteps("- map:\n" + numberedLines("    f%d: %d", 1000))},
		{want: "more than 100000 paths", pipeline: withSteps(numberedLines(
			"- {name: l%[1]d, filter: n > 0}\n- {name: s%[1]d, from: [l%[1]d, s%[2]d], filter: n > 1}", 60))},
		{want: "from 1 to 256", pipeline: withSteps("- {filter: n > 0, parallelism: 1000000}")},
		{want: "more than 16384 tasks", pipeline: withSteps(many("- {filter: n > 0, parallelism: 256}\n", 990))},
		{want: "more than 1000000 windows", pipeline: withSteps("- aggregate: {window: {slide: 1ns, size: 1d}}")},
		{want: "3650d", pipeline: withSteps("- aggregate: {window: {tumble: 4000d}}")},
		{want: "longer than 256 KiB", pipeline: withSteps("- filter: " + many("n+", 200_000) + "n")},
		{want: "nested more than 200 deep", pipeline: withSteps("- filter: " + many("(", 50_000))},
		{want: "more than 1000 terms", pipeline: withSteps("- filter: concat(" + many("s, ", 2000) + "s) == s")},
		{want: "more than 100000 parts", pipeline: withSteps(`- filter: s matches "` + many("[ab]{1000}", 3000) + `"`)},
		{want: "more than 100000 parts", pipeline: withSteps(many(`- filter: s matches "`+many("[ab]{1000}", 60)+"\"\n", 900))},
		{want: "more than 100000 parts", pipeline: reading("pattern: '(?P<a>" + many("[ab]{1000}", 3000) + ")'")},
		{want: "larger than 256 MiB", pipeline: "name: p${n}\nparameters: huge.csv\n" + withSteps("")},
		{want: "larger than 32 MiB", pipeline: "module: huge.csv\n" + withSteps("")},
		{want: "larger than 32 MiB", pipeline: reading("replay: {trace: huge.csv}"), data: func() string { return "a\n" }},
	}
}

func excessesOfRecords() []excess {
	const json, csv, avro = "fields: {n: int}", "format: csv, fields: {n: int}", "format: avro, fields: {n: int}"
	many, marker := strings.Repeat, strings.Repeat("m", 16)
	avroHead := "Obj\x01\x04\x16avro.schema\x0c\"long\"\x14avro.codec\x0csnappy\x00" + marker
	archived := func(pipeline, extension string) string {
		return strings.Replace(pipeline, "url: in", "url: in"+extension, 1)
	}
	return []excess{
		{"longer than 16 MiB", archived(reading(json), ".gz"), func() string {
			var packed bytes.Buffer
			archive := gzip.NewWriter(&packed)
			_, _ = archive.Write(bytes.Repeat([]byte{'x'}, 1<<20))
			_ = archive.Close()
			return many(packed.String(), 4096)
		}},
		{"128 MiB", archived(reading(json), ".zst"), func() string { return "\x28\xb5\x2f\xfd\x00\xa8\x09\x00\x00\n" }},
		{"more than 1000 deep", reading(json), func() string { return `{"n":` + many("[", 1<<20) }},
		{"the limit is 16384", reading(csv), func() string { return "n" + many(",x", 20_000) + "\n1\n" }},
		{"longer than 1 MiB", reading(csv), func() string { return many("x", 2<<20) }},
		{"more than 64 MiB", reading(avro), func() string { return avroHead + "\x02\x12\x80\x80\x80\x80\x08data" + marker }},
		{"MiB of text", "rejects: {action: halt}\n" + withSteps(many("- map: {s: s + s}\n", 40)), func() string { return `{"s":"x"}` }},
		{"more than 16 MiB of text", "rejects: {action: halt}\n" + withSteps("- map: {s: 'repeat(s, n)'}"), func() string {
			return `{"s":"x","n":1000000000000}`
		}},
	}
}

// realCommand returns the real one, with a home of its own. It is killed after a time that only a fault can take.
func realCommand(t *testing.T, dir string, arguments ...string) *exec.Cmd {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, "tsalps", arguments...)
	command.Dir, command.Env = dir, append(os.Environ(), "HOME="+dir, "XDG_CONFIG_HOME="+dir, "TSALPS_TOKEN="+limitsToken)
	return command
}

const limitsToken = "a-secret-for-one-test"

func TestInputPastALimitIsRefusedBrieflyAndInLittleMemory(t *testing.T) {
	t.Parallel()
	// The cap leaves room for the race detector, and for this process, whose peak Linux passes on to a child.
	const mostKiB, mostMessageBytes = 2 << 20, 2000
	for _, past := range append(excessesOfPipelines(), excessesOfRecords()...) {
		t.Run(past.want, func(t *testing.T) {
			dir := t.TempDir()
			write := func(name, text string) error { return os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600) }
			err := errors.Join(write("p.yaml", past.pipeline), write("huge.csv", ""), os.Truncate(filepath.Join(dir, "huge.csv"), 4<<30))
			if past.data != nil {
				err = errors.Join(err, write(regexp.MustCompile(`url: (in[.a-z]*)`).FindStringSubmatch(past.pipeline)[1], past.data()))
			}
			if err != nil {
				t.Fatal(err)
			}
			command := realCommand(t, dir, "run", "p.yaml")
			said, err := command.CombinedOutput()
			if err == nil || !bytes.Contains(said, []byte(past.want)) || len(said) > mostMessageBytes {
				t.Fatalf("it ended with %v, and said %.2000s", err, said)
			}
			if peak := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss; runtime.GOOS == "linux" && peak > mostKiB {
				t.Errorf("it took %d KiB", peak)
			}
		})
	}
}

// readyServer starts one, and returns its address.
func readyServer(t *testing.T) (address string) {
	t.Helper()
	server := realCommand(t, t.TempDir(), "server", "--listen", "127.0.0.1:0", "--data", "data", "--no-worker")
	log, err := server.StderrPipe()
	if err = errors.Join(err, server.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // The end of the test has killed it.
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if found := regexp.MustCompile(`msg=started.* address=(\S+)`).FindStringSubmatch(lines.Text()); found != nil {
			address = found[1]
		} else if strings.Contains(lines.Text(), "msg=ready") {
			return address
		}
	}
	t.Fatal("the server ended before it was ready")
	return ""
}

func TestRequestsPastALimitAreRefusedAmongIdleConnections(t *testing.T) {
	t.Parallel()
	address := readyServer(t)
	dial := func() net.Conn {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
	for range 1100 {
		dial()
	}
	const rest = " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + limitsToken + "\r\nContent-Type: application/json\r\n"
	large := strings.Repeat(" ", 17<<20)
	for want, request := range map[string]string{
		"200":                   "GET /v1/pipelines" + rest + "\r\n",
		"431":                   "GET /v1/pipelines" + rest + "Padding: x" + large[:1<<20] + "x\r\n\r\n",
		"400 .*128 bytes":       "GET /v1/pipelines" + rest + "Idempotency-Key: " + strings.Repeat("k", 129) + "\r\n\r\n",
		"413 .*16777216":        "POST /v1/pipelines/p/history" + rest + fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(large), large),
		"413 .*over 1536 MiB: ": "POST /v1/plan" + rest + "Content-Length: 100000000000\r\n\r\n",
	} {
		conn := dial()
		go func() { _, _ = io.WriteString(conn, request) }() // The server may hang up first.
		answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			t.Fatalf("want %s: %v", want, err)
		}
		body, _ := io.ReadAll(answer.Body)
		if got := fmt.Sprintf("%d %s", answer.StatusCode, body); !regexp.MustCompile("^" + want).MatchString(got) {
			t.Errorf("got %s, want %s", got, want)
		}
		_ = answer.Body.Close()
	}
}
