package dataplane_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/rejects"
	"github.com/tsalps/tsalps/pipeline"
)

func runOn(t *testing.T, dir, steps string, input ...string) []string {
	t.Helper()
	spec, out := parse(t, dir, "steps:"+steps+"\n  - write: {url: \"-\"}"), &output{}
	stdin := strings.NewReader(strings.Join(input, "\n"))
	finish(t, start(t, spec, evenPlan(spec, 1, 3, pipeline.TSA), dataplane.Options{Stdin: stdin, Stdout: out}))
	return out.lines()
}

func TestSumsAreExactAndOverflowIsRejected(t *testing.T) {
	const most = "9223372036854775807"
	dir := t.TempDir()
	rows := runOn(t, dir, `
  - read: {url: "-", fields: {k: string, n: int}}
  - aggregate: {by: [k], compute: {total: sum(n), mean: avg(n)}}`, slices.Concat(
		slices.Repeat([]string{`{"k":"back","n":` + most + `}`}, 500), []string{`{"k":"back","n":1001}`},
		slices.Repeat([]string{`{"k":"back","n":-` + most + `}`}, 500),
		[]string{`{"k":"over","n":` + most + `}`, `{"k":"over","n":1}`})...)
	expectLines(t, rows, `{"k":"back","total":1001,"mean":1}`)
	rejects := readRejects(t, dir)
	if len(rejects) != 1 || !strings.Contains(rejects[0].Reason, "9223372036854775808, which overflows") ||
		!strings.HasPrefix(rejects[0].Record, `{"k":"over","total":null`) {
		t.Errorf("got the rejects %+v", rejects)
	}
}

func TestUnionsOfSourcesLoseNothingInAnyOrder(t *testing.T) {
	dir := t.TempDir()
	var reads strings.Builder
	for _, name := range []string{"a", "b", "c"} {
		appendLines(t, dir, name, name)
		fmt.Fprintf(&reads, "\n  - {name: %s, read: {url: \"${DIR}/%s\"}}", name, name)
	}
	for _, from := range []string{"a, b, c", "a, c, b", "b, a, c", "b, c, a", "c, a, b", "c, b, a"} {
		rows := runOn(t, dir, reads.String()+"\n  - {from: ["+from+"], select: [line]}")
		expectLines(t, sorted(rows), `{"line":"a"}`, `{"line":"b"}`, `{"line":"c"}`)
	}
}

func TestAnAggregateOfNothingHasOneRow(t *testing.T) {
	expectLines(t, runOn(t, t.TempDir(), `
  - read: {url: "-"}
  - aggregate: {compute: {n: count(), longest: max(len(line))}}`), `{"n":0,"longest":null}`)
}

func TestListsCrossExchanges(t *testing.T) {
	expectLines(t, runOn(t, t.TempDir(), `
  - read: {url: "-"}
  - map: {all: words(line)}
  - filter: len(all) != 1
    parallelism: 3
  - flatmap: {word: all}
  - select: [word, all]
    parallelism: 3`, "a b", "c", "", "d e"),
		`{"word":"a","all":["a","b"]}`, `{"word":"b","all":["a","b"]}`, `{"word":"d","all":["d","e"]}`, `{"word":"e","all":["d","e"]}`)
}

func TestAHugeLineIsNotCopiedForEachOfItsWords(t *testing.T) {
	const words, failing = 200_000, 10_000
	dir, line := t.TempDir(), strings.Repeat("x ", failing)+strings.Repeat("12345 ", words-failing-1)+"12345"
	spec, out := parse(t, dir, `
steps:
  - read: {url: "-"}
  - flatmap: {word: 'split(line, " ")'}
  - {map: {n: int(word)}, cost: 2us}
  - aggregate: {compute: {n: count(n)}}
  - write: {url: "-"}`), &output{}
	job := start(t, spec, evenPlan(spec, 1, 2, pipeline.Hash), dataplane.Options{Stdin: strings.NewReader(line), Stdout: out})
	finish(t, job)
	expectLines(t, out.lines(), fmt.Sprintf(`{"n":%d}`, words-failing))
	if sent := observe(t, job).Stages[1].ReceivedBytes[0]; sent == 0 || sent > 100*words {
		t.Errorf("%d bytes crossed the exchange", sent)
	}
	rejected := readRejects(t, dir)
	whole := slices.DeleteFunc(slices.Clone(rejected), func(r rejects.Reject) bool { return r.Line == 1 && r.Record == "" })
	if len(rejected) != failing || len(whole) != 1 || whole[0].Record != line {
		t.Errorf("%d of %d rejects hold a line", len(whole), len(rejected))
	}
}

func TestUnreadableLinesAreKeptWhole(t *testing.T) {
	inBulk(t)
	dir, huge := t.TempDir(), strings.Repeat("x", connector.MaxLineBytes+1000)
	expectLines(t, runOn(t, dir, `
  - read: {url: "-"}`, "first", "caf\xe9", huge, "last"), `{"line":"first"}`, `{"line":"last"}`)
	kept := map[int64]int{}
	for _, reject := range readRejects(t, dir) {
		kept[reject.Line] += len(reject.Record)
		if reject.Line == 2 && string(reject.Bytes) != "caf\xe9" {
			t.Errorf("line 2 was kept as %q", reject.Bytes)
		}
	}
	if len(kept) != 2 || kept[3] != len(huge) {
		t.Errorf("kept so many bytes of each line: %v", kept)
	}
}

func TestAStuckSinkStopsTheSourceButNotAnAbort(t *testing.T) {
	t.Parallel()
	spec := parse(t, t.TempDir(), `
steps:
  - read: {url: "generate://text"}
  - write: {url: "-"}
    parallelism: 2`)
	unread, stuck := io.Pipe()
	defer unread.Close() //nolint:errcheck // Closing a pipe cannot fail.
	job := start(t, spec, evenPlan(spec, 1, 2, pipeline.Hash), dataplane.Options{Stdout: stuck})
	eventually(t, "the source stands still", func() bool {
		before := job.Records().Read
		time.Sleep(100 * time.Millisecond)
		return before > 0 && job.Records().Read == before
	})
	if read := job.Records().Read; read > 500_000 {
		t.Errorf("%d records were read into the queues", read)
	}
	cause := errors.New("enough")
	if job.Abort(cause); !errors.Is(job.Wait(), cause) {
		t.Errorf("the job ended with %v", job.Wait())
	}
}

func TestAFailedJobLeavesEarlierOutputAlone(t *testing.T) {
	dir := t.TempDir()
	appendLines(t, dir, "out", "earlier")
	spec := parse(t, dir, `
steps:
  - read: {url: "generate://text?count=1000000000"}
    cost: 10us
  - write: {url: "${DIR}/out"}`)
	job := start(t, spec, evenPlan(spec, 1, 2, pipeline.Hash), dataplane.Options{})
	eventually(t, "rows are written", func() bool { return job.Records().Written > 0 })
	job.Abort(os.ErrClosed)
	if err := job.Wait(); !errors.Is(err, os.ErrClosed) {
		t.Fatalf("the job ended with %v", err)
	}
	expectLines(t, readLines(t, dir, "out"), "earlier")
}

func TestOnlyAStageThatSleepsIsProbedAsWaiting(t *testing.T) {
	spec := parse(t, t.TempDir(), `
steps:
  - read: {url: "-"}
  - {select: [line], cost: 20ms}
  - write: {url: "-"}`)
	job := start(t, spec, evenPlan(spec, 1, 1, pipeline.Hash), dataplane.Options{Stdin: strings.NewReader("a"), Stdout: io.Discard})
	finish(t, job)
	stages := observe(t, job).Stages
	computes, sleeps := stages[0].Probe, stages[1].Probe
	if computes.Busy == 0 || computes.Busy != computes.CPU || sleeps.Busy < sleeps.CPU+20*time.Millisecond {
		t.Errorf("got %+v and %+v", computes, sleeps)
	}
}

func TestObservationsShowAHotKeyAndTSASpreadsIt(t *testing.T) {
	const records = 8000
	var input []string
	for i := range records / 4 {
		input = append(input, "hot", "hot", "hot", fmt.Sprint(i))
	}
	for partitioning, wantSpread := range map[pipeline.Partitioning]bool{pipeline.Hash: false, pipeline.TSA: true} {
		spec := parse(t, t.TempDir(), `
steps:
  - read: {url: "-"}
  - aggregate: {by: [line]}
    cost: 10us
  - write: {url: "-"}`)
		stdin := strings.NewReader(strings.Join(input, "\n"))
		job := start(t, spec, evenPlan(spec, 1, 4, partitioning), dataplane.Options{Stdin: stdin, Stdout: io.Discard})
		finish(t, job)
		observed, err := job.Observe(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		keyed := observed.Stages[1]
		var total, hottest int64
		var busy time.Duration
		for _, task := range keyed.Tasks {
			total, hottest, busy = total+task.Records, max(hottest, task.Records), busy+task.Busy
		}
		if total != records || keyed.Received[0] != records || busy < records*10*time.Microsecond {
			t.Errorf("%s: %d records took %v, of %v received", partitioning, total, busy, keyed.Received)
		}
		if spread := hottest < records/2; spread != wantSpread {
			t.Errorf("%s: the hottest task had %d of %d records", partitioning, hottest, records)
		}
		if hot := keyed.Keys.Hot; len(hot) == 0 || hot[0].Label != "hot" || hot[0].Share < 0.6 || hot[0].Share > 0.9 {
			t.Errorf("%s: the hot keys are %+v", partitioning, hot)
		}
		if got, want := observed.Latency.Count(), int64(records)+observed.Records.Written; got != want {
			t.Errorf("%s: %d latencies for %d records and rows", partitioning, got, want)
		}
	}
}
