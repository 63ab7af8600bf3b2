package generate

import (
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/statetest"
	"github.com/tsalps/tsalps/pipeline"
)

func FuzzPosition(f *testing.F) {
	var open statetest.Opener = func(resume connector.Resume) (connector.Source, error) {
		return New(&pipeline.Generator{Kind: "reddit", Count: 100, Keys: 50, Skew: 1, Shift: 4}, resume)
	}
	const stored = `{"Delivered": 3, "Index": 4, "NextShift": 4, "KeyOffset": 1, "Random": "", "Pending": "YQo="}`
	statetest.Fuzz[position](f, "generator 1", stored, open.GoOn, open.Advance(f, connector.Resume{}))
}
