// Package flinksql times SQL queries on a warm Flink in one JVM, and checks their rows against ours.
package flinksql

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/experiments/bench"
)

//go:embed Runner.java
var runnerSource []byte

// Mode is a way in which Flink runs a query.
type Mode string

// The modes.
const (
	Batch     Mode = "batch"
	Streaming Mode = "streaming"
)

// Query has, for each mode that is worth a try, the declarations of the tables and then the SELECT.
type Query map[Mode][]string

// Flink is a JVM that runs Runner.java, which describes the requests and answers.
type Flink struct {
	bench    *bench.Bench
	requests io.Writer
	answers  *bufio.Reader
	log      bytes.Buffer
	// Stop ends the JVM. Only then may log be read.
	Stop func()
}

// Start starts the Flink that is installed in home, and waits until it is ready.
func Start(ctx context.Context, home string, b *bench.Bench) (*Flink, error) {
	if jars, _ := filepath.Glob(filepath.Join(home, "lib", "flink-dist*.jar")); len(jars) == 0 {
		return nil, fmt.Errorf("%s has no lib/flink-dist*.jar; set FLINK_HOME to Flink 2, or leave it empty to run without", home)
	}
	if err := os.WriteFile(b.Path("Runner.java"), runnerSource, 0o600); err != nil {
		return nil, err
	}
	args := []string{"-XX:+UseParallelGC", "-Xms3g", "-Xmx3g", "-Xmn1g", "-Djava.io.tmpdir=" + b.Dir}
	if runtime.GOOS == "linux" {
		args = append(args, "-XX:+UseTransparentHugePages")
	}
	const reflected = "io lang lang.reflect net nio text time util util.concurrent util.concurrent.atomic"
	for name := range strings.FieldsSeq(reflected) {
		args = append(args, "--add-opens=java.base/java."+name+"=ALL-UNNAMED")
	}
	args = append(args, "-cp", filepath.Join(home, "lib", "*"), b.Path("Runner.java"))
	ctx, cancel := context.WithCancel(ctx)
	f, process := &Flink{bench: b}, exec.CommandContext(ctx, "java", args...)
	process.Stderr = &f.log
	f.Stop = func() {
		cancel()
		_ = process.Wait() // It was killed, or has said why it ended.
	}
	requests, inErr := process.StdinPipe()
	answers, outErr := process.StdoutPipe()
	if err := errors.Join(inErr, outErr, process.Start()); err != nil {
		cancel()
		return nil, fmt.Errorf("starting Flink, which needs a JDK: %w", err)
	}
	f.requests, f.answers = requests, bufio.NewReader(answers)
	_, err := f.answer() // Its start must not take processor time from our first query.
	return f, err
}

func (f *Flink) answer() (string, error) {
	for {
		line, err := f.answers.ReadString('\n')
		if err != nil {
			f.Stop()
			return "", fmt.Errorf("the JVM of Flink ended: %s", f.log.Bytes())
		}
		if answer, ok := strings.CutPrefix(line, "answer"); ok {
			return answer, nil
		}
	}
}

// Time returns the faster mode for a query and its typical warm run. Its rows must be the wanted ones.
func (f *Flink) Time(q Query, wanted bench.Digest) (Mode, bench.Timing, error) {
	best, err := f.warmUp(q)
	if err != nil {
		return "", bench.Timing{}, err
	}
	runs, err := f.run(q, best, f.bench.Runs)
	if err != nil {
		return "", bench.Timing{}, err
	}
	rows, err := bench.DigestOf(f.output(best))
	if err == nil && rows != wanted {
		err = fmt.Errorf("the %d rows of Flink in %s mode differ from our %d", rows.Rows, best, wanted.Rows)
	}
	return best, bench.Typical(runs), err
}

// warmUp runs a query twice in each mode, and returns the mode that had the fastest run.
func (f *Flink) warmUp(q Query) (best Mode, err error) {
	least := math.Inf(1)
	for _, mode := range slices.Sorted(maps.Keys(q)) {
		runs, err := f.run(q, mode, 2)
		if err != nil {
			return "", err
		}
		if seconds := min(runs[0].Seconds, runs[1].Seconds); seconds < least {
			best, least = mode, seconds
		}
	}
	return best, nil
}

func (f *Flink) output(mode Mode) string { return f.bench.Path("rows-" + string(mode)) }

func (f *Flink) run(q Query, mode Mode, times int) ([]bench.Timing, error) {
	runs := make([]bench.Timing, times)
	for i := range runs {
		if err := os.RemoveAll(f.output(mode)); err != nil {
			return nil, err
		}
		fmt.Fprintln(f.requests, f.request(q, mode)) // If that fails, there is no answer.
		answer, err := f.answer()
		if err == nil {
			_, err = fmt.Sscan(answer, &runs[i].Seconds, &runs[i].ProcessorSeconds)
		}
		if err != nil {
			return nil, err
		}
	}
	return runs, nil
}

func (f *Flink) request(q Query, mode Mode) string {
	request := []string{string(mode), f.output(mode)}
	for _, statement := range q[mode] {
		request = append(request, strings.Join(strings.Fields(statement), " "))
	}
	return strings.Join(request, "\t")
}
