package filesink

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/filetest"
)

// arbiter plays Raft: it hands out attempts, and takes checkpoints only from the latest.
type arbiter struct {
	url      string
	existing file.Existing
	attempt  uint64
	state    []byte
	rows     int
}

// attempt plays an engine that writes numbered rows, one call at a time, so that it can be frozen between any two.
type attempt struct {
	*arbiter
	resume      connector.Resume
	sink        connector.Sink
	phase, next int
	sealed      []byte
	sealedRows  int
	ended       bool
}

func (r *arbiter) start() *attempt {
	r.attempt++
	return &attempt{arbiter: r, next: r.rows, resume: connector.Resume{Pipeline: "p-1", Attempt: r.attempt, State: r.state}}
}

func (a *attempt) write(random *rand.Rand) error {
	var lines []byte
	for range random.IntN(3) {
		lines, a.next = fmt.Appendln(lines, a.next, a.resume.Attempt), a.next+1
	}
	return a.sink.Write(lines)
}

func (a *attempt) step(random *rand.Rand) (err error) {
	switch a.phase++; a.phase {
	case 1:
		a.sink, err = Create(a.url, jsonLines(), a.existing, a.resume)
	case 2, 4:
		err = a.write(random)
	case 3:
		a.sealed, err = a.sink.Seal()
		a.sealedRows = a.next
	case 5:
		err = a.sink.Sync()
	case 6:
		if a.resume.Attempt == a.attempt {
			a.state, a.rows = a.sealed, a.sealedRows
		} else {
			err = errors.New("stale")
		}
	case 7:
		err = a.sink.Commit()
	default:
		if a.phase, a.ended = 1, a.next == a.sealedRows && random.IntN(2) == 0; a.ended {
			return a.sink.Close()
		}
	}
	if a.ended = err != nil; a.ended && a.sink != nil {
		a.sink.Abort()
	}
	return err
}

// visible returns how many rows a reader sees, which must be numbered from 0 behind any earlier output.
func (r *arbiter) visible(t *testing.T) (rows int, old bool) {
	t.Helper()
	text, old := strings.CutPrefix(readAll(t, r.url), "old\n")
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, fmt.Sprint(rows, " ")) || rows == r.rows || old != (r.existing == file.Append) {
			t.Fatalf("with %d rows in the checkpoint and old=%t, a reader sees %q", r.rows, old, text)
		}
		rows++
	}
	return rows, old
}

func TestExactlyOnceThroughKillsAndFreezes(t *testing.T) {
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(seed, 0))
		r := &arbiter{url: []string{"out/", "out/file", "out/file.gz"}[seed%3]}
		r.existing = []file.Existing{file.Replace, file.Append}[seed%2]
		filetest.InScratch(t)
		run(t, r.url, file.Refuse, "old\n")
		attempts, seen := []*attempt{r.start()}, 0
		for range 70 {
			latest := attempts[len(attempts)-1]
			switch woken := attempts[random.IntN(len(attempts))]; {
			case latest.ended || random.IntN(9) == 0:
				attempts = append(attempts, r.start())
			case woken != latest && !woken.ended && random.IntN(2) == 0:
				_ = woken.step(random) // It may fail, but must do no harm.
			default:
				filetest.Must(t, latest.step(random))
			}
			rows, _ := r.visible(t)
			if rows < seen {
				t.Fatalf("seed %d: %d rows were visible, and now %d are", seed, seen, rows)
			}
			seen = rows
		}
		for last := r.start(); !last.ended; {
			filetest.Must(t, last.step(random))
		}
		if litter, _ := filepath.Glob("out/.*+*"); len(litter) > 0 {
			t.Fatalf("seed %d: left %q", seed, litter)
		}
		for _, frozen := range attempts {
			for !frozen.ended {
				_ = frozen.step(random)
			}
		}
		if rows, old := r.visible(t); rows != r.rows || old != (r.existing == file.Append) {
			t.Fatalf("seed %d: %d rows of %d, old=%t", seed, rows, r.rows, old)
		}
	}
}

// sealed returns an attempt's sink, which has sealed text, and its state.
func sealed(t *testing.T, url string, existing file.Existing, resume connector.Resume, text string) (connector.Sink, []byte) {
	t.Helper()
	sink, err := Create(url, jsonLines(), existing, resume)
	filetest.Must(t, err)
	t.Cleanup(sink.Abort)
	write(t, sink, text)
	state, err := sink.Seal()
	filetest.Must(t, errors.Join(err, sink.Sync()))
	return sink, state
}

func of(id string, attempt uint64, state []byte) connector.Resume {
	return connector.Resume{Pipeline: id, Attempt: attempt, State: state}
}

func TestAKillInsideACommit(t *testing.T) {
	filetest.InScratch(t, "parts/part-000001.txt", "old\n", "parts/part-000002.txt", "old\n", "file", "old")
	_, state := sealed(t, "parts/", file.Replace, of("p", 1, nil), "new\n")
	filetest.Must(t, os.Remove("parts/part-000001.txt"))
	sealed(t, "parts/", file.Replace, of("p", 2, state), "")
	filetest.WantText(t, readAll(t, "parts"), "new\n")

	_, state = sealed(t, "file", file.Append, of("p", 1, nil), "new\n")
	filetest.Save(t, "file", "old\nn")
	sealed(t, "file", file.Append, of("p", 2, state), "")
	filetest.WantText(t, readAll(t, "file"), "old\nnew\n")
}

func TestAPartThatAReaderTookIsNotPublishedAgain(t *testing.T) {
	filetest.InScratch(t)
	first, state := sealed(t, "out/", file.Refuse, of("p", 1, nil), "a\n")
	filetest.Must(t, errors.Join(first.Commit(), os.Remove("out/part-000001.jsonl")))
	second, _ := sealed(t, "out/", file.Refuse, of("p", 2, state), "b\n")
	filetest.Must(t, errors.Join(second.Commit(), second.Close()))
	wantNames(t, "out", ".part-in-progress.p part-000002.jsonl")
}

func TestOthersAreKeptOut(t *testing.T) {
	for _, url := range []string{"out/", "out"} {
		filetest.InScratch(t)
		frozen, _ := sealed(t, url, file.Refuse, of("p", 1, nil), "lost\n")
		sink, _ := sealed(t, url, file.Refuse, of("p", 2, nil), "a\n")
		_, err := Create(url, jsonLines(), file.Append, of("p2", 1, nil))
		filetest.WantError(t, err, "another run")
		filetest.Must(t, errors.Join(sink.Commit(), sink.Close()))
		filetest.WantText(t, readAll(t, url), "a\n")

		frozen.Abort()
		plain := create(t, url, file.Append)
		_, err = Create(url, jsonLines(), file.Append, of("q", 1, nil))
		filetest.WantError(t, err, "another run")
		plain.Abort()
	}
	filetest.InScratch(t)
	sink, _ := sealed(t, "out/", file.Refuse, of("p", 1, nil), "a\n")
	filetest.Must(t, sink.Commit())
	_, err := Create("out/", jsonLines(), file.Append, connector.Resume{})
	filetest.WantError(t, err, "another run")
	filetest.Must(t, sink.Close())
	_, err = Create("out/", jsonLines(), file.Refuse, of("q", 1, nil))
	filetest.WantError(t, err, "an earlier run")
	// An edit that loses the step's state finds its own parts, and goes on after them.
	sink, _ = sealed(t, "out/", file.Refuse, of("p", 2, nil), "b\n")
	filetest.Must(t, sink.Commit())
	filetest.WantText(t, readAll(t, "out"), "a\nb\n")
}

func TestOutputThatDoesNotMatchTheCheckpoint(t *testing.T) {
	for _, c := range []struct{ url, path, want string }{
		{"out/", "", "the same directory"},
		{"out/", "out/part-000002.jsonl", "move the later parts away"},
		{"out/", "out/part-000001.jsonl", "something else has written"},
		{"out/file", "", "the same file"},
	} {
		filetest.InScratch(t)
		_, state := sealed(t, c.url, file.Refuse, of("p", 1, nil), "a\n")
		if c.path == "" {
			filetest.Must(t, os.RemoveAll("out"))
		} else {
			filetest.Save(t, c.path, "foreign\n")
		}
		_, err := Create(c.url, jsonLines(), file.Refuse, of("p", 2, state))
		filetest.WantError(t, err, c.url, c.want)
	}
	filetest.InScratch(t)
	sink, _ := sealed(t, "file", file.Refuse, of("p", 1, nil), "a\n")
	filetest.Must(t, sink.Commit())
	filetest.Save(t, "file", "")
	write(t, sink, "b\n")
	filetest.WantError(t, commit(sink), "it has 0 bytes and the checkpoint has 2")
}

func TestAnEmptyCommitReplacesNothing(t *testing.T) {
	for _, resume := range []connector.Resume{{}, of("p", 1, nil)} {
		for _, url := range []string{"out/", "out", "out.zst"} {
			filetest.InScratch(t)
			run(t, url, file.Refuse, "old\n")
			sink, _ := sealed(t, url, file.Replace, resume, "")
			filetest.Must(t, sink.Commit())
			filetest.WantText(t, readAll(t, url), "old\n")
			filetest.Must(t, sink.Close())
			filetest.WantText(t, readAll(t, url), "")
		}
	}
}
