package flinktest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/tsalps/tsalps/controller/flink/rest"
)

// Fake answers like a Flink cluster on which Loads run, by the wall clock. It refreshes its metrics only after
// a request, and rescales a job at the first checkpoint after it was asked to, as far as there are slots.
type Fake struct {
	URL string

	mu       sync.Mutex
	options  Options
	settings rest.Settings
	jobs     []*fakeJob
	// submitted counts all jobs ever.
	submitted int
}

// NewFake starts a fake that lives as long as the test.
func NewFake(t Test, options Options) *Fake {
	f := &Fake{options: options.withDefaults(), settings: options.over(map[string]string{}, "100 ms")}
	mux := http.NewServeMux()
	for pattern, answer := range f.routes() {
		mux.HandleFunc(pattern, f.serve(answer))
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	f.URL = server.URL
	return f
}

// Submit starts a job, and returns its id.
func (f *Fake) Submit(load Load) (id string) {
	f.change(func() {
		f.submitted++
		id = fmt.Sprintf("%032x", f.submitted)
		f.jobs = append(f.jobs, newFakeJob(id, load.withDefaults()))
	})
	return id
}

// Sizes returns the parallelism of a job's two vertices.
func (f *Fake) Sizes(id string) (source, work int) {
	f.change(func() { source, work = f.job(id).sizes[0], f.job(id).sizes[1] })
	return source, work
}

// AddTaskManagers adds n.
func (f *Fake) AddTaskManagers(n int) { f.change(func() { f.options.TaskManagers += n }) }

// Restart has a job's tasks start again after a pause.
func (f *Fake) Restart(id string, pause time.Duration) {
	f.change(func() { f.job(id).start(time.Now().Add(pause), f.job(id).sizes) })
}

// Fail has a job note a failure, and start again.
func (f *Fake) Fail(id, cause string) {
	f.change(func() {
		job := f.job(id)
		job.failures, job.attempt = append(job.failures, rest.Failure{At: job.now, Cause: cause}), job.attempt+1
		job.start(job.now.Add(fakePause), job.sizes)
	})
}

// HoldSavepoints keeps those of a job from ever completing.
func (f *Fake) HoldSavepoints(id string) { f.change(func() { f.job(id).stuck = true }) }

// RestartJobManager forgets every job.
func (f *Fake) RestartJobManager() { f.change(func() { f.jobs = nil }) }

// change brings the jobs up to the present, and then acts.
func (f *Fake) change(act func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, job := range f.jobs {
		job.advance(time.Now(), f.freeSlots()+job.slots())
	}
	act()
}

func (f *Fake) job(id string) *fakeJob {
	for _, job := range f.jobs {
		if job.id == id {
			return job
		}
	}
	return nil
}

func (f *Fake) freeSlots() int {
	free := f.options.TaskManagers * f.options.Slots
	for _, job := range f.jobs {
		free -= job.slots()
	}
	return max(0, free)
}

// refusal is an answer that is an error.
type refusal struct {
	status  int
	message string
}

func (f *Fake) serve(answer route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body any
		f.change(func() {
			if id := r.PathValue("job"); id != "" && f.job(id) == nil {
				body = refusal{http.StatusNotFound, "Job " + id + " not found"}
			} else {
				body = answer(f.job(id), r)
			}
			if job := f.job(r.PathValue("job")); job != nil && r.PathValue("vertex") != "" {
				job.refreshAfter(r.RequestURI, f.settings.Delays().Refresh)
			}
		})
		if refused, ok := body.(refusal); ok {
			w.WriteHeader(refused.status)
			body = object{"errors": []string{"org.apache.flink.util.FlinkException: " + refused.message + "\n\tat X"}}
		}
		_ = json.NewEncoder(w).Encode(body) // The client may have gone.
	}
}
