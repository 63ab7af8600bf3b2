package generate

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
)

func opened(tb testing.TB, generator pipeline.Generator, state []byte) connector.Source {
	tb.Helper()
	source, err := New(&generator, connector.Resume{State: state})
	if err != nil {
		tb.Fatal(err)
	}
	return source
}

func generated(t *testing.T, generator pipeline.Generator, bufferSize int) []string {
	t.Helper()
	source, buffer := opened(t, generator, nil), make([]byte, bufferSize)
	var lines []string
	for {
		if backlog := source.Demand().Backlog; backlog != generator.Count-int64(len(lines)) {
			t.Fatalf("backlog %d after %d lines", backlog, len(lines))
		}
		chunk, err := source.Read(t.Context(), buffer)
		if errors.Is(err, io.EOF) {
			return lines
		}
		fresh := strings.Split(strings.TrimSuffix(string(chunk.Text), "\n"), "\n")
		if err != nil || chunk.Lines != len(fresh) || chunk.FirstLine != int64(len(lines)+1) ||
			chunk.Lines > 1 && len(chunk.Text) > bufferSize {
			t.Fatalf("after %d lines: %+v, %v", len(lines), chunk, err)
		}
		lines = append(lines, fresh...)
	}
}

func TestTheSeedAloneFixesTheLines(t *testing.T) {
	for _, kind := range []string{"text", "reddit"} {
		text := func(seed uint64, bufferSize int) string {
			generator := pipeline.Generator{Kind: kind, Count: 2000, Keys: 500, Skew: 1, Shift: 300, Seed: seed}
			return strings.Join(generated(t, generator, bufferSize), "\n")
		}
		if want := text(1, 1<<20); text(1, 1) != want || text(1, 333) != want || text(2, 1<<20) == want {
			t.Errorf("%s depends on the buffer, or not on the seed", kind)
		}
	}
}

func TestEachKeyHasItsOwnWord(t *testing.T) {
	pronounceable := regexp.MustCompile(`^([b-z][aeiou])+$`)
	seen := map[string]bool{}
	for key := range uint64(20_000) {
		word := string(appendWord(nil, key))
		if seen[word] || !pronounceable.MatchString(word) {
			t.Fatalf("key %d is %q", key, word)
		}
		seen[word] = true
	}
}

func TestCommentsAreJSONWithAMovingHotKey(t *testing.T) {
	const shift = 2000
	lines := generated(t, pipeline.Generator{Kind: "reddit", Count: 3 * shift, Keys: 1000, Skew: 1.5, Shift: shift}, 4096)
	ids, hot := map[any]bool{}, map[any]bool{}
	var counts map[any]int
	for i, line := range lines {
		var comment map[string]any
		if err := json.Unmarshal([]byte(line), &comment); err != nil || len(comment) != 7 || ids[comment["id"]] ||
			comment["created_utc"] != float64(unpacedStart+i/unpacedRate) {
			t.Fatalf("line %d is %s: %v", i, line, err)
		}
		ids[comment["id"]] = true
		if i%shift == 0 {
			counts = map[any]int{}
		}
		if counts[comment["subreddit"]]++; counts[comment["subreddit"]] > shift/4 {
			hot[comment["subreddit"]] = true
		}
	}
	if len(hot) != 3 || !hot["AskReddit"] {
		t.Fatalf("the hot keys were %v", hot)
	}
}

func TestZipfMatchesTheLaw(t *testing.T) {
	const draws = 200_000
	for _, ranks := range []int{1, 2, 1000, 30_000} {
		for _, exponent := range []float64{0, 0.5, 1, 2, 2000} {
			table, random := newZipf(ranks, exponent), rand.NewPCG(1, 2)
			counts := make([]float64, ranks)
			for range draws {
				counts[table.rank(random.Uint64())]++
			}
			var total, want, got float64
			for rank := range ranks {
				total += math.Pow(float64(rank+1), -exponent)
			}
			for rank, count := range counts {
				want += math.Pow(float64(rank+1), -exponent) / total
				if got += count / draws; math.Abs(got-want) > 0.005 {
					t.Fatalf("%d ranks, exponent %v: up to rank %d came %v of the draws, want %v", ranks, exponent, rank, got, want)
				}
			}
		}
	}
}

func TestResumingAfterEveryChunkChangesNothing(t *testing.T) {
	for _, kind := range []string{"text", "reddit"} {
		generator := pipeline.Generator{Kind: kind, Count: 1200, Keys: 100, Skew: 1, Shift: 70, Seed: 3}
		var state, text []byte
		for {
			source := opened(t, generator, state)
			chunk, err := source.Read(t.Context(), make([]byte, 3000))
			if errors.Is(err, io.EOF) {
				break
			}
			if state, err = source.Position(); err != nil || chunk.FirstLine != int64(strings.Count(string(text), "\n")+1) {
				t.Fatalf("line %d, %v", chunk.FirstLine, err)
			}
			text = append(text, chunk.Text...)
		}
		if string(text) != strings.Join(generated(t, generator, 1<<16), "\n")+"\n" {
			t.Errorf("%s differs after resuming", kind)
		}
	}
}

func BenchmarkGenerate(b *testing.B) {
	for _, kind := range []string{"text", "reddit"} {
		b.Run(kind, func(b *testing.B) {
			source, buffer := opened(b, pipeline.Generator{Kind: kind, Keys: 50_000, Skew: 1}, nil), make([]byte, 64<<10)
			lines := 0
			for b.Loop() {
				chunk, _ := source.Read(b.Context(), buffer)
				lines += chunk.Lines
			}
			b.ReportMetric(float64(lines)/b.Elapsed().Seconds(), "lines/s")
		})
	}
}
