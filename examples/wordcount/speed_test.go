package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"testing"

	"github.com/tsalps/tsalps"
	"github.com/tsalps/tsalps/examples/wordcount/words"
	"github.com/tsalps/tsalps/experiments/bench"
)

const input, builtInCode = "books.txt", "built in code"

// TestMain lets the benchmark time this binary as a whole process.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != "run" {
		flag.String("text", "", "the text `FILE` whose words are counted")
		flag.Int("runs", 5, "how often each way is timed")
		os.Exit(m.Run())
	}
	if file, _ := os.ReadFile(os.Args[2]); string(file) != builtInCode {
		tsalps.Main(words.Units()...)
	}
	p := tsalps.New("wordcount")
	p.Read(tsalps.Read{URL: input, Format: "lines"}).
		Flatmap("word", "words(lower(line))").
		Aggregate(tsalps.Aggregate{By: []string{"word"}, Compute: tsalps.Fields{tsalps.As("count", "count()")}}).
		Write(tsalps.Write{URL: bench.Output})
	if _, err := p.Run(context.Background(), tsalps.Options{}); err != nil {
		log.Fatal(err)
	}
}

func job(name, head, split, count string) bench.Job {
	return bench.Job{Name: name, File: fmt.Appendf(nil, `%s
steps:
  - read: {url: %s, format: lines}
  - flatmap: {word: %s(lower(line))}
  - aggregate: {by: [word], compute: {count: %s()}}
  - write: {url: %s}
`, head, input, split, count, bench.Output)}
}

// BenchmarkWordCount times each way to write a word count, and fails unless all give the same rows.
func BenchmarkWordCount(b *testing.B) {
	text, err := os.ReadFile(flag.Lookup("text").Value.String())
	if err != nil {
		b.Skip("give -text FILE: ", err)
	}
	program, _ := os.Executable()
	var table bytes.Buffer
	err = bench.With(program, flag.Lookup("runs").Value.(flag.Getter).Get().(int), &table, func(rig *bench.Bench) error {
		build := exec.Command("go", "build", "-buildmode=c-shared", "-o", rig.Path("words.wasm"), "./wasm")
		build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
		if said, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, said)
		}
		if err := os.WriteFile(rig.Path(input), text, 0o600); err != nil {
			return err
		}
		b.Setenv("XDG_CACHE_HOME", rig.Dir)
		return compare(b.Context(), rig,
			job("a YAML file", "", "words", "count"),
			bench.Job{Name: "the same, built in Go", File: []byte(builtInCode)},
			job("own aggregate", "", "words", "tally"),
			job("own aggregate, in WebAssembly", "module: words.wasm", "words", "tally"),
			job("own function and aggregate", "", "split_words", "tally"),
			job("own function and aggregate, in WebAssembly", "module: words.wasm", "split_words", "tally"))
	})
	if fmt.Print(table.String()); err != nil {
		b.Fatal(err)
	}
}

// compare first runs each job once, to check its rows. That also compiles the module, which later runs find in the cache.
func compare(ctx context.Context, rig *bench.Bench, jobs ...bench.Job) error {
	digests := map[bench.Digest]bool{}
	for _, job := range jobs {
		if _, err := rig.Once(ctx, job); err != nil {
			return err
		}
		digest, err := bench.DigestOf(rig.Path(bench.Output))
		if digests[digest] = true; err != nil || len(digests) > 1 {
			return fmt.Errorf("%s gives other rows (%w)", job.Name, err)
		}
	}
	timings, err := rig.Time(ctx, jobs...)
	if err != nil {
		return err
	}
	rig.Row("word count | seconds | speed | processor seconds | speed")
	for i, timing := range timings {
		rig.Row("%s | %.3f | %.0f%% | %.3f | %.0f%%", jobs[i].Name, timing.Seconds, 100*timings[0].Seconds/timing.Seconds,
			timing.ProcessorSeconds, 100*timings[0].ProcessorSeconds/timing.ProcessorSeconds)
	}
	return rig.EndTable()
}
