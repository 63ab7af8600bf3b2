package driver

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/brokertest"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr/blob"
)

func TestUnsentRowsAreFoundWithoutTheirWrite(t *testing.T) {
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer down.Close()
	broker, rows := brokertest.StartKafka(t, kfake.SeedTopics(1, "t")), []string{`{"line":"a"}`, `{"line":"b"}`}
	// A file's rows wait in the file, and so not in its state.
	for url, want := range map[string][]string{down.URL: rows, "kafka://" + broker.Address + "/t": rows, t.TempDir() + "/": nil} {
		store, err := blob.Open(t.TempDir())
		brokertest.Check(t, err)
		_, step, write := ends(t, "in", url)
		environment, resume := &Environment{Store: store, Hurry: func() {}}, connector.Resume{Pipeline: "p", Attempt: 1}
		sink, err := environment.OpenSink(t.Context(), Output{Write: write, Key: "k", Resume: resume, Fields: step.Input})
		brokertest.Check(t, err)
		var run []byte
		for _, row := range rows {
			message := connector.Message{Value: []byte(row), Time: record.NoTime}
			run = message.Append(run)
		}
		brokertest.Check(t, sink.Write(run))
		resume.State, err = sink.Seal()
		brokertest.Check(t, err)
		brokertest.Check(t, sink.Sync())
		sink.Abort()

		stranded, err := Stranded(t.Context(), store, resume)
		var got []string
		for _, refusal := range stranded {
			got = append(got, string(refusal.Row))
		}
		if slices.Sort(got); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", url, got, err)
		}
	}
}
