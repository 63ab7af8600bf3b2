package tuning

import (
	"encoding/json"
	"fmt"
	"hash/crc64"

	"github.com/tsalps/tsalps/controller/tuning/search"
	"github.com/tsalps/tsalps/controller/view"
)

const knowledgeVersion = 1

// knowledge is the stored format of all that outlasts a tuner.
type knowledge struct {
	Version int `json:"version"`
	// Workload is that of the Spec which the rest was learnt of.
	Workload string          `json:"workload"`
	Search   json.RawMessage `json:"search"`
	Log      view.TuningLog  `json:"log"`
}

func (t *tuner) knowledge() []byte {
	encoded, _ := json.Marshal(knowledge{knowledgeVersion, t.Spec.Workload(), t.search.Snapshot(), t.log}) // Its numbers are finite.
	return encoded
}

// recall starts the search, with what earlier tuners have learnt if that still holds.
func (t *tuner) recall() {
	seed := crc64.Checksum([]byte(t.Spec.Name), crc64.MakeTable(crc64.ISO))
	t.search, t.log = search.New(search.NewSpace(t.Spec, t.Limits), t.Spec.Goals, seed), emptyLog()
	stored := t.Advisor.Knowledge()
	if len(stored) == 0 {
		return
	}
	known := knowledge{Log: emptyLog()}
	err := json.Unmarshal(stored, &known)
	switch {
	case err != nil:
	case known.Version != knowledgeVersion:
		err = fmt.Errorf("it has version %d, and this program reads version %d", known.Version, knowledgeVersion)
	case known.Workload != t.Spec.Workload():
		t.log.LastChange = "learning afresh, as an edit has changed the pipeline's work"
		return
	default:
		err = t.search.Restore(known.Search)
	}
	if t.log = known.Log; err != nil {
		t.log = emptyLog()
		t.log.LastChange = "learning afresh, as what was learnt cannot be read: " + err.Error()
	}
}
