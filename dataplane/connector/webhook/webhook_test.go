package webhook

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// server is an endpoint in memory, so that it can live on a fake clock. It keeps the rows that it answers with 200.
type server struct {
	answer func(w http.ResponseWriter, r *http.Request, rows []string)

	lock                     sync.Mutex
	rows                     []string
	requests, busy, mostBusy int
}

func (s *server) RoundTrip(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(r.Body)
	rows, recorder := strings.Fields(string(body)), httptest.NewRecorder()
	s.lock.Lock()
	s.requests, s.busy, s.mostBusy = s.requests+1, s.busy+1, max(s.mostBusy, s.busy+1)
	s.lock.Unlock()
	s.answer(recorder, r, rows)
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.busy--; recorder.Code == http.StatusOK {
		s.rows = append(s.rows, rows...)
	}
	response := recorder.Result()
	response.Request = r
	return response, err
}

func (s *server) sink(t *testing.T, settings string, state []byte) *sink {
	t.Helper()
	text := "steps: [{read: {url: in, fields: {n: int, city: string}}}, {write: {" + settings + "}}]"
	specs, err := pipeline.Parse("test.yaml", []byte(text), os.LookupEnv)
	must(t, err)
	write := specs[0].Steps[1].Operation.(*pipeline.Write)
	envelope := format.NewEnvelope(write, specs[0].Steps[1].Input)
	made, err := create(t.Context(), write, envelope, connector.Resume{Pipeline: "p", State: state}, s)
	must(t, err)
	return made
}

func row(n int) string { return fmt.Sprintf(`{"n":%d}`, n) }

// messages returns rows that go to the addresses in turn.
func messages(count int, addresses ...string) (run []byte) {
	for n := range count {
		m := connector.Message{Key: fmt.Append(nil, "id", n), Value: []byte(row(n)), Headers: []byte("in"), Offset: int64(n + 1)}
		if addresses != nil {
			m.Address = []byte(addresses[n%len(addresses)])
		}
		run = m.Append(run)
	}
	return run
}

// deliver returns how long it took.
func deliver(t *testing.T, s *sink, run []byte) time.Duration {
	t.Helper()
	began := time.Now()
	must(t, cmp.Or(s.Write(run), s.Conclude(true)))
	return time.Since(began)
}

func (s *server) wantEachOnce(t *testing.T, count int, but ...int) {
	t.Helper()
	var want []string
	for n := range count {
		if !slices.Contains(but, n) {
			want = append(want, row(n))
		}
	}
	if slices.Sort(want); !slices.Equal(slices.Sorted(slices.Values(s.rows)), want) {
		t.Fatalf("the endpoint has %d rows, and not each of %d once", len(s.rows), len(want))
	}
}

const plain = "url: http://hook.test/in"

func TestConcurrencyCoversLatency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{answer: func(http.ResponseWriter, *http.Request, []string) { time.Sleep(50 * time.Millisecond) }}
		if took := deliver(t, s.sink(t, plain+", batch: 1", nil), messages(5000)); took > 4500*time.Millisecond || s.mostBusy != 64 {
			t.Errorf("it took %v, with %d requests at a time", took, s.mostBusy)
		}
		s.wantEachOnce(t, 5000)
	})
}

func TestAnEndpointWithACapIsNotCrowded(t *testing.T) {
	for _, refuses := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var lock sync.Mutex
			var free time.Time // When it will have worked off all that it has taken, at 1,000 rows a second.
			s := &server{answer: func(w http.ResponseWriter, _ *http.Request, rows []string) {
				lock.Lock()
				wait := max(time.Until(free), 0)
				if refuses && wait > 200*time.Millisecond {
					w.WriteHeader(http.StatusTooManyRequests)
				} else {
					wait += time.Duration(len(rows)) * time.Millisecond
					free = time.Now().Add(wait)
				}
				if lock.Unlock(); refuses {
					wait = time.Millisecond
				}
				time.Sleep(wait)
			}}
			if took := deliver(t, s.sink(t, plain, nil), messages(30_000)); took > 31*time.Second || s.mostBusy > 4 || s.requests > 1500 {
				t.Errorf("it took %v and %d requests, %d at a time", took, s.requests, s.mostBusy)
			}
			s.wantEachOnce(t, 30_000)
		})
	}
}

func TestOnlyTheBadRowOfABatchIsRefused(t *testing.T) {
	t.Setenv("TOKEN", "hunter2/x")
	s := &server{answer: func(w http.ResponseWriter, r *http.Request, rows []string) {
		if slices.Contains(rows, row(137)) {
			http.Error(w, fmt.Sprint("bad n\n", r.URL, r.URL.Query(), r.Header["Authorization"]), http.StatusBadRequest)
		}
	}}
	sink := s.sink(t, "url: 'http://hook.test/in?key=${TOKEN}', headers: {Authorization: 'Bearer ${TOKEN}'}", nil)
	deliver(t, sink, messages(1000))
	s.wantEachOnce(t, 1000, 137)
	refused := sink.Refused()
	if len(refused) != 1 || string(refused[0].Row) != row(137) || refused[0].Name != "in" || refused[0].Line != 138 ||
		!strings.Contains(refused[0].Reason, "400 Bad Request: bad n") || strings.Contains(refused[0].Reason, "hunter2") ||
		s.requests > 30 {
		t.Errorf("after %d requests: %+v", s.requests, refused)
	}
}

func TestBatchesShrinkToWhatTheEndpointTakes(t *testing.T) {
	s := &server{answer: func(w http.ResponseWriter, _ *http.Request, rows []string) {
		if len(rows) > 1 {
			w.WriteHeader(http.StatusBadRequest)
		}
	}}
	deliver(t, s.sink(t, plain+", concurrency: 1", nil), messages(1000))
	if s.wantEachOnce(t, 1000); s.requests > 1010 || s.rows[999] != row(999) {
		t.Errorf("it took %d requests, and ended with %s", s.requests, s.rows[999])
	}
}

func TestAnExpiredTokenPausesAndIsReadAgain(t *testing.T) {
	kept := filepath.Join(t.TempDir(), "token")
	t.Setenv("HOOK_TOKEN_FILE", kept)
	must(t, os.WriteFile(kept, []byte("expired\n"), 0o600))
	synctest.Test(t, func(t *testing.T) {
		var calm time.Time
		s := &server{answer: func(w http.ResponseWriter, r *http.Request, _ []string) {
			switch {
			case r.Header.Get("Authorization") != "Bearer fresh":
				w.WriteHeader(http.StatusUnauthorized)
			case calm.IsZero():
				calm = time.Now().Add(30 * time.Second)
				w.Header().Set("Retry-After", "30")
				w.WriteHeader(http.StatusTooManyRequests)
			case time.Now().Before(calm):
				t.Error("Retry-After was not heeded")
			}
		}}
		sink := s.sink(t, plain+", headers: {Authorization: 'Bearer ${HOOK_TOKEN}'}", nil)
		time.AfterFunc(2*time.Minute, func() {
			if trouble := sink.Trouble(); !strings.Contains(fmt.Sprint(trouble.Cause), "401") || time.Since(trouble.Since) < time.Minute {
				t.Errorf("the trouble is %v", trouble)
			}
			if err := os.WriteFile(kept, []byte("fresh\n"), 0o600); err != nil {
				t.Error(err)
			}
		})
		deliver(t, sink, messages(1000))
		if s.wantEachOnce(t, 1000); s.requests > 70 || len(sink.Refused()) > 0 || sink.Trouble().Cause != nil {
			t.Errorf("after %d requests: %v", s.requests, sink.Trouble())
		}
	})
}

func TestUnansweredRowsGoToTheNextAttemptWithTheirIDs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{answer: func(w http.ResponseWriter, _ *http.Request, _ []string) { w.WriteHeader(http.StatusBadGateway) }}
		first := s.sink(t, plain, nil)
		must(t, first.Write(messages(2)))
		time.Sleep(time.Second)
		state, err := first.Seal()
		must(t, err)
		first.Abort()
		s = &server{answer: func(_ http.ResponseWriter, r *http.Request, _ []string) {
			if r.Header.Get("Record-Ids") != "id0,id1" || len(r.Header.Get("Idempotency-Key")) != 32 {
				t.Errorf("the headers are %v", r.Header)
			}
		}}
		deliver(t, s.sink(t, plain, state), nil)
		s.wantEachOnce(t, 2)
	})
}

func TestRequests(t *testing.T) {
	t.Setenv("PART", "a/b c")
	t.Setenv("WHOLE", "https://me:p%40ss@hook.test/x?sig=1%2B")
	for settings, want := range map[string]string{
		"url: 'http://hook.test/${PART}/{city}?k=${PART}&n={n}', id: key": `POST http://hook.test/a/b%20c/x%2F?k=a%2Fb+c&n=7 ` +
			`application/x-ndjson : [{"key":"id0","n":0}]`,
		"url: '${WHOLE}', method: put": `PUT https://hook.test/x?sig=1%2B application/json me:p@ss [{"n":0}]`,
		"url: 'http://u:${PART}@hook.test', format: csv, headers: {content-type: x/y}": `POST http://hook.test/ ` +
			`x/y u:a/b c [n,city {"n":0}]`,
	} {
		s := &server{answer: func(_ http.ResponseWriter, r *http.Request, rows []string) {
			user, password, _ := r.BasicAuth()
			if got := fmt.Sprintf("%s %s %s %s:%s %s", r.Method, r.URL, r.Header.Get("Content-Type"), user, password, rows); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}}
		deliver(t, s.sink(t, settings, nil), messages(1, "x%2F/7"))
	}
}

func TestPutsToOneURLKeepTheirOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{answer: func(_ http.ResponseWriter, _ *http.Request, rows []string) {
			time.Sleep(time.Duration(10+rows[0][len(rows[0])-2]%7) * time.Millisecond)
		}}
		deliver(t, s.sink(t, "url: 'http://hook.test/{city}', method: PUT", nil), messages(300, "a", "b", "c"))
		for n := 3; n < 300; n++ {
			if slices.Index(s.rows, row(n)) < slices.Index(s.rows, row(n-3)) || s.mostBusy < 2 {
				t.Fatalf("row %d overtook, or only %d went at a time", n, s.mostBusy)
			}
		}
	})
}

func TestOnlyRedirectsThatKeepTheServerAndTheRowsAreFollowed(t *testing.T) {
	for redirect, want := range map[string]string{
		"307 /moved": "", "308 https://hook.test/moved": "", "302 /moved": "302 Found, a redirect", "404 ": `check "url"`,
		"307 http://other.test/moved?hunter2": "to http://other.test", "307 http://hook.test:81/moved": ":81",
		"307 /in": "not followed",
	} {
		s := &server{answer: func(w http.ResponseWriter, r *http.Request, _ []string) {
			if r.URL.Host != "hook.test" || r.Method != http.MethodPost || r.Header.Get("Key") != "hunter2" {
				t.Errorf("%s led to %v", redirect, r)
			}
			if r.URL.Path == "/in" {
				status, _ := strconv.Atoi(redirect[:3])
				w.Header().Set("Location", redirect[4:])
				w.WriteHeader(status)
			}
		}}
		sink := s.sink(t, plain+", headers: {Key: hunter2}", nil)
		err := errors.Join(sink.Write(messages(1)), sink.Conclude(true))
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%s: %v", redirect, err)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	for asked, want := range map[string]time.Duration{
		"2": 2 * time.Second, "0.5": time.Second / 2, "-1": 0, "soon": 0, "NaN": 0, "1e30": time.Hour,
		"Wed, 21 Oct 2015 07:29:00 GMT": time.Minute,
	} {
		if got := retryAfter(http.Header{"Retry-After": {asked}, "Date": {"Wed, 21 Oct 2015 07:28:00 GMT"}}); got != want {
			t.Errorf("%s: got %v", asked, got)
		}
	}
}
