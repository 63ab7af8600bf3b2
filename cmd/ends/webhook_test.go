package ends

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// receiver keeps the rows that it accepts by their ids.
type receiver struct {
	url string
	// status, unless it is 0, is the answer to everything.
	status atomic.Int64

	lock sync.Mutex
	rows map[string]string
}

// newReceiver answers 400 to a request that holds poison, and repeats the request's secrets in the answer.
func newReceiver(t *testing.T, poison string) *receiver {
	t.Helper()
	r := &receiver{rows: map[string]string{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		rows := slices.Collect(strings.Lines(string(body)))
		switch status := int(r.status.Load()); {
		case err != nil:
		case status != 0:
			http.Error(w, request.RequestURI, status)
		case slices.Contains(rows, poison):
			http.Error(w, "no good for "+request.RequestURI+" "+request.Header.Get("X-Key"), http.StatusBadRequest)
		default:
			r.lock.Lock()
			defer r.lock.Unlock()
			for i, id := range strings.Split(request.Header.Get("Record-Ids"), ",") {
				r.rows[id] = rows[i]
			}
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver) received() string {
	r.lock.Lock()
	defer r.lock.Unlock()
	return strings.Join(slices.Collect(maps.Values(r.rows)), "")
}

func TestAWebhookGetsEachRowUnderOneIDThroughKills(t *testing.T) {
	t.Parallel()
	d, poison := newDesk(t), numbered(700, 701)
	hook := newReceiver(t, poison)
	d.save("in", numbered(0, 2000)+numbered(0, 1))
	pipeline := copying("url: in, replay: {rate: 1000}", "url: "+hook.url)
	for _, rows := range []int{300, 1500} {
		run := d.start(pipeline, "--data", "data")
		d.await("rows", func() bool { return strings.Count(hook.received(), "\n") > rows })
		d.must(run.Process.Kill())
		_ = run.Wait() // It may have ended by itself.
	}
	d.wait(d.start(pipeline, "--data", "data"), 3, "wrote 2000 rows", "rejected 1 record")
	d.wantRows(hook.received(), numbered(0, 700)+numbered(701, 2000)+numbered(0, 1))
	if rejects := d.load("p.rejects.jsonl"); strings.Count(rejects, "\n") != 1 || !strings.Contains(rejects, `"line":701`) ||
		!strings.Contains(rejects, "400 Bad Request: no good") || !strings.Contains(rejects, `{\"n\":700}`) {
		t.Errorf("the rejects are %s", rejects)
	}
}

func TestEqualRowsOfTwoWritesOrPipelinesHaveIDsOfTheirOwn(t *testing.T) {
	t.Parallel()
	const pipelines = 16 // Fewer form no group on finite input.
	d := newDesk(t)
	d.save("in", numbered(0, 3))
	for _, share := range []bool{true, false} {
		hook := newReceiver(t, "")
		var file strings.Builder
		for n := range pipelines {
			fmt.Fprintf(&file, `---
name: p%d
share: %t
steps:
  - {name: in, read: {url: in, fields: {n: int}}}
  - write: {url: "%[3]s/first"}
  - {from: in, write: {url: "%[3]s/second"}}
`, n, share, hook.url)
		}
		d.wait(d.start(file.String()), 0)
		d.wantRows(hook.received(), strings.Repeat(numbered(0, 3), 2*pipelines))
	}
}

func TestAWebhookThatRefusesItsTokenPausesTheRun(t *testing.T) {
	t.Parallel()
	d, hook := newDesk(t), newReceiver(t, "")
	hook.status.Store(http.StatusUnauthorized)
	d.save("in", numbered(0, 5000))
	pipeline := copying("url: in", "url: "+hook.url)
	run := d.start(pipeline, "--data", "data")
	d.awaitSaid("step write is waiting")
	d.must(run.Process.Signal(os.Interrupt))
	d.wait(run, 1, "stopped at a checkpoint")

	run = d.start(pipeline, "--data", "data")
	// The scaler names the cause too, and may do so first.
	d.awaitSaid("step write is waiting")
	d.awaitSaid("401 Unauthorized")
	hook.status.Store(0)
	if d.wait(run, 0); strings.Count(d.load("stderr"), "waiting") != 1 {
		t.Errorf("it said %s", d.load("stderr"))
	}
	d.wantRows(hook.received(), numbered(0, 5000))

	hook.status.Store(http.StatusNotFound)
	d.wait(d.start(pipeline), 1, "404 Not Found", `check "url"`)
}

func TestRejectsAreKeptSkippedOrHalt(t *testing.T) {
	t.Parallel()
	d, hook := newDesk(t), newReceiver(t, "")
	d.save("in", numbered(0, 1)+"oops\n"+numbered(1, 2))
	pipeline := copying("url: in", "url: out")
	d.wait(d.start(pipeline+"rejects: {action: halt}", "--data", "data"), 1, "halted at in:2", `"oops"`)
	d.wantRows(d.load("out"), "")
	d.wait(d.start(pipeline+"rejects: {action: skip}", "--data", "data"), 3, "skipped 1 record", "in:2")
	d.wantRows(d.load("out")+d.load("p.rejects.jsonl"), numbered(0, 2))
	if d.wait(d.start(pipeline+"rejects: "+hook.url), 3); !strings.Contains(hook.received(), `"record":"oops"`) {
		t.Errorf("the webhook got %q", hook.received())
	}
}

func TestARunThatFailsStillDeliversItsRejects(t *testing.T) {
	t.Parallel()
	d, rejected, failing := newDesk(t), make(chan struct{}), make(chan struct{})
	var delivered atomic.Bool
	// The output fails the run while the reject is on its way.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if _, _ = io.Copy(io.Discard, request.Body); request.URL.Path == "/output" {
			<-rejected
			w.WriteHeader(http.StatusNotFound)
			close(failing)
			return
		}
		close(rejected)
		<-failing
		time.Sleep(200 * time.Millisecond)
		delivered.Store(request.Context().Err() == nil)
	}))
	t.Cleanup(server.Close)
	d.save("in", "oops\n"+numbered(0, 1))
	d.wait(d.start(copying("url: in", "url: "+server.URL+"/output")+"rejects: "+server.URL), 1, "404 Not Found")
	if !delivered.Load() {
		t.Errorf("the reject was dropped, and the run said %s", d.load("stderr"))
	}
}
