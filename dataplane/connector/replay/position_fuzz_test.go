package replay

import (
	"testing"
	"testing/synctest"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/generate"
	"github.com/tsalps/tsalps/dataplane/connector/statetest"
	"github.com/tsalps/tsalps/pipeline"
)

func FuzzPosition(f *testing.F) {
	var open statetest.Opener = func(resume connector.Resume) (connector.Source, error) {
		return Open(&pipeline.Replay{Rate: 1000}, resume, func(paced connector.Resume) (connector.Source, error) {
			return generate.New(&pipeline.Generator{Kind: "text", Keys: 50, Skew: 1}, paced)
		})
	}
	const stored = `{"Source": "", "Delivered": 3, "Available": 9, "Shape": {"Step": 1, "Rows": 1, "Records": 1000}, "First": 1,
		"Held": {"Text": "YQpiCg==", "Framing": 0, "Lines": 2, "Preamble": "", "Name": "in", "FirstLine": 4, "End": 0},
		"Start": "2000-01-01T00:00:00Z", "Taken": "2000-01-01T00:00:01Z"}`
	statetest.Fuzz[position](f, "replay 1", stored, func(t *testing.T, resume connector.Resume) {
		t.Helper()
		synctest.Test(t, func(t *testing.T) { open.GoOn(t, resume) })
	}, open.Advance(f, connector.Resume{}))
}
