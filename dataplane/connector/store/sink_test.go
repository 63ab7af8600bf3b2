package store

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/compression"
	"github.com/tsalps/tsalps/dataplane/connector/file/filetest"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

func brackets() format.Envelope {
	return format.Envelope{Head: "[", Tail: "]", Separator: ",", Extension: ".geojson"}
}

func createIn(ctx context.Context, to *Patient, url string, old file.Existing, from connector.Resume) (connector.Sink, error) {
	return Create(ctx, to, &pipeline.Write{URL: "mem://m" + url, Roll: 3 * time.Second}, brackets(), old, from)
}

// writeAll is a run without checkpoints.
func writeAll(t *testing.T, m *memory, url string, existing file.Existing, rows ...string) error {
	t.Helper()
	sink, err := createIn(t.Context(), m.connect(nil), url, existing, connector.Resume{})
	if err != nil {
		return err
	}
	for _, row := range rows {
		filetest.Must(t, sink.Write([]byte(row)))
	}
	filetest.Must(t, sink.(connector.Concluder).Conclude(true))
	_, err = sink.Seal()
	return cmp.Or(err, sink.Commit(), sink.Close())
}

func (m *memory) expect(t *testing.T, want string) {
	t.Helper()
	visible, hidden := m.show()
	filetest.WantText(t, strings.TrimSpace(visible+hidden), want)
}

func TestRemoteOutputOfAnEarlierRun(t *testing.T) {
	m := newMemory("/out/other", "x", "/out/.part-in-progress.run~KILLED+0+1", "left")
	filetest.Must(t, writeAll(t, m, "/out/", file.Refuse, ",a", ",b"))
	filetest.WantError(t, writeAll(t, m, "/out/", file.Refuse), "mem://m/out/", "--overwrite")
	filetest.Must(t, writeAll(t, m, "/out/", file.Append, ",c"))
	m.expect(t, "/out/other=x /out/part-000001.geojson=[a,b] /out/part-000002.geojson=[c]")
	filetest.Must(t, writeAll(t, m, "/out/", file.Replace, ",d"))
	m.expect(t, "/out/other=x /out/part-000001.geojson=[d]")
	filetest.Must(t, writeAll(t, m, "/out/", file.Replace))
	m.expect(t, "/out/other=x")

	filetest.Must(t, writeAll(t, m, "/out/other", file.Refuse))
	m.expect(t, "/out/other=[]")
	filetest.WantError(t, writeAll(t, m, "/out/other", file.Append), "nothing can be added")
	m.set("/out/.part-in-progress.p+1+1", "pending")
	filetest.WantError(t, writeAll(t, m, "/out/", file.Refuse), "yet to publish")
}

func TestLargeRemoteOutput(t *testing.T) {
	m, row := newMemory(), ","+strings.Repeat("x", uploadBytes/2)
	filetest.Must(t, writeAll(t, m, "/out/", file.Refuse, row, row, ",y"))
	filetest.WantText(t, m.files["/out/part-000001.geojson"], "["+row[1:]+row+"]")
	filetest.WantText(t, m.files["/out/part-000002.geojson"], "[y]")
	filetest.Must(t, writeAll(t, m, "/one.gz", file.Refuse, ",a", ",b"))
	text, err := io.ReadAll(new(compression.Reader).Open(compression.Gzip, strings.NewReader(m.files["/one.gz"])))
	filetest.Must(t, err)
	filetest.WantText(t, string(text), "[a,b]")
}

func TestARunThatWasTakenOverFails(t *testing.T) {
	m := newMemory()
	first, err := createIn(t.Context(), m.connect(nil), "/out/", file.Refuse, connector.Resume{})
	filetest.Must(t, err)
	filetest.Must(t, writeAll(t, m, "/out/", file.Refuse, ",second"))
	filetest.Must(t, first.Write([]byte(",first")))
	_, err = first.Seal()
	filetest.WantError(t, cmp.Or(err, first.Commit()), "another run")
	first.Abort()
	m.expect(t, "/out/part-000001.geojson=[second]")
}

// ordeal runs attempts of one pipeline, each until it freezes at a random call to the store. The frozen ones wake later.
type ordeal struct {
	*memory
	url string

	lock   sync.Mutex
	random *rand.Rand
	// attempt is the present one. The last checkpoint has state, and so many rows.
	attempt uint64
	state   []byte
	rows    int
}

const ordealRows = 12

func (o *ordeal) roll(sides int) int {
	o.lock.Lock()
	defer o.lock.Unlock()
	return o.random.IntN(sides)
}

// run returns how the attempt ended, or sends on frozen first.
func (o *ordeal) run(ctx context.Context, resume connector.Resume, rows int, frozen chan struct{}) error {
	var freezing sync.Mutex
	sink, err := createIn(ctx, o.connect(func(ctx context.Context) error {
		switch o.roll(40) {
		case 0:
			if freezing.TryLock() {
				close(frozen)
				return sleep.For(ctx, time.Duration(o.roll(8000))*time.Millisecond)
			}
		case 1, 2:
			return errDown
		}
		return nil
	}), o.url, file.Refuse, resume)
	if err != nil {
		return err
	}
	defer sink.Abort()
	for last := false; !last; time.Sleep(time.Second) {
		if last = rows == ordealRows; last {
			err = sink.(connector.Concluder).Conclude(true)
		} else {
			rows++
			err = sink.Write(fmt.Append(nil, ",", rows))
		}
		state, sealing := sink.Seal()
		if err = cmp.Or(err, sealing, sink.Sync()); err != nil || !o.checkpoint(resume.Attempt, state, rows) {
			return cmp.Or(err, errTakenOver)
		}
		if err := sink.Commit(); err != nil {
			return err
		}
	}
	return nil
}

func (o *ordeal) checkpoint(attempt uint64, state []byte, rows int) bool {
	o.lock.Lock()
	defer o.lock.Unlock()
	if attempt == o.attempt {
		o.state, o.rows = state, rows
	}
	return attempt == o.attempt
}

func (o *ordeal) finish(t *testing.T) {
	t.Helper()
	var attempts sync.WaitGroup
	defer attempts.Wait()
	for {
		o.lock.Lock()
		o.attempt++
		resume, rows := connector.Resume{Pipeline: "p", Attempt: o.attempt, State: o.state}, o.rows
		o.lock.Unlock()
		frozen, ended := make(chan struct{}), make(chan error, 1)
		ctx, kill := context.WithCancel(t.Context())
		attempts.Go(func() { defer kill(); ended <- o.run(ctx, resume, rows, frozen) })
		select {
		case err := <-ended:
			filetest.Must(t, err)
			return
		case <-frozen:
			if o.roll(2) == 0 {
				kill()
			}
		}
	}
}

func TestRemoteRowsShowOnceThroughKillsFreezesAndFaults(t *testing.T) {
	for seed := range uint64(200) {
		synctest.Test(t, func(t *testing.T) {
			o := &ordeal{memory: newMemory(), url: []string{"/out/", "/out/one"}[seed%2], random: rand.New(rand.NewPCG(seed, 0))}
			o.finish(t)
			o.finish(t) // This clears what the frozen attempts left when they woke.
			visible, hidden := o.show()
			rows := regexp.MustCompile(`/\S*=\[|\] `).ReplaceAllString(visible, ",")
			filetest.WantText(t, strings.ReplaceAll(rows, ",,", ","), ",1,2,3,4,5,6,7,8,9,10,11,12,")
			if strings.Contains(hidden, "+") {
				t.Fatalf("seed %d leaves %s", seed, hidden)
			}
		})
	}
}

func TestPartsGrowOverSeveralCheckpoints(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMemory()
		sink, err := createIn(t.Context(), m.connect(nil), "/", file.Refuse, connector.Resume{Pipeline: "p", Attempt: 1})
		filetest.Must(t, err)
		var state []byte
		for row := range 6 {
			filetest.Must(t, sink.Write(fmt.Append(nil, ",", row)))
			state, err = sink.Seal()
			filetest.Must(t, cmp.Or(err, sink.Sync(), sink.Commit()))
			time.Sleep(time.Second)
		}
		sink.Abort()
		m.expect(t, "/part-000001.geojson=[0] /part-000002.geojson=[1,2,3] "+
			"/.part-in-progress.p /.part-in-progress.p+1+7 /.part-in-progress.p+1+8")
		m.drop("/.part-in-progress.p+1+7")
		_, err = createIn(t.Context(), m.connect(nil), "/", file.Refuse, connector.Resume{Pipeline: "p", Attempt: 2, State: state})
		filetest.WantError(t, err, "are gone")
	})
}
