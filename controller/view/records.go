package view

import (
	"encoding/json"

	"github.com/tsalps/tsalps/pipeline"
)

// Records counts those of a pipeline.
type Records struct {
	Read     int64 `json:"read"`
	Written  int64 `json:"written" required:"false"`
	Rejected int64 `json:"rejected" required:"false"`
	Late     int64 `json:"late" required:"false"`
	OnlyRead bool  `json:"only_read,omitempty" doc:"The other counts are unknown and left out, as on Flink"`
}

func recordsOf(counts pipeline.RecordCounts) Records {
	return Records{Read: counts.Read, Written: counts.Written, Rejected: counts.Rejected, Late: counts.Late}
}

// Counts returns them with 0 for what is not known.
func (r Records) Counts() pipeline.RecordCounts {
	return pipeline.RecordCounts{Read: r.Read, Written: r.Written, Rejected: r.Rejected, Late: r.Late}
}

// MarshalJSON implements json.Marshaler.
func (r Records) MarshalJSON() ([]byte, error) {
	if r.OnlyRead {
		return json.Marshal(map[string]any{"read": r.Read, "only_read": true})
	}
	return json.Marshal(r.Counts())
}
