package webhook

import (
	"encoding/base64"
	"net/http"
	"strconv"
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/statetest"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
)

// FuzzUnsentRows holds that the rows of a checkpoint are refused, or can be sealed again.
func FuzzUnsentRows(f *testing.F) {
	specs, err := pipeline.Parse("test.yaml", []byte("steps: [{read: {url: in}}, {write: {"+plain+"}}]"), nil)
	must(f, err)
	write := specs[0].Steps[1].Operation.(*pipeline.Write)
	f.Add([]byte(`"0000"`))
	stored := strconv.Quote(base64.StdEncoding.EncodeToString(messages(3)))
	statetest.Fuzz[[]byte](f, "webhook 1", stored, func(t *testing.T, resume connector.Resume) {
		t.Helper()
		hook := &server{answer: func(http.ResponseWriter, *http.Request, []string) {}}
		if sink, err := create(t.Context(), write, format.NewEnvelope(write, specs[0].Steps[1].Input), resume, hook); err == nil {
			defer sink.Abort()
			_, err = sink.Seal()
			must(t, err)
		}
	})
}
