package rejects

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
)

// unkeptSink is the sink of rejects that are skipped or, with halt, fail the job.
// That happens before the next seal, so no checkpoint or commit gets past the record.
type unkeptSink struct {
	connector.Immediate
	halt bool
}

// Unkept returns the sink for an action that keeps no reject.
func Unkept(action pipeline.RejectAction) connector.Sink {
	return unkeptSink{halt: action == pipeline.Halt}
}

func (u unkeptSink) Write(lines []byte) error {
	if !u.halt {
		return nil
	}
	var first Reject
	_ = json.NewDecoder(bytes.NewReader(lines)).Decode(&first) // It was encoded here.
	return fmt.Errorf(`halted at %s: %s; the record is %.200q; mend it, or change the action of "rejects" to go on`,
		first.Place(), first.Reason, first.Record)
}

func (unkeptSink) Close() error { return nil }
func (unkeptSink) Abort()       {}
