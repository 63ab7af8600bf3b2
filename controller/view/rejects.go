package view

import (
	"bytes"
	"encoding/json"
	"fmt"
)

const (
	// mostRejects is the length of a page of rejects.
	mostRejects = 50
	// mostRejectRunes is how much of a record, or of a reason, a page shows.
	mostRejectRunes = 1000
)

// Rejects is a page of a pipeline's latest rejected records.
type Rejects struct {
	Recent []Reject `json:"recent" doc:"The newest first"`
	Note   string   `json:"note,omitempty" doc:"Where they are, if they cannot be shown"`
}

// Reject is a line of a pipeline's rejects, with a long record cut short. All its text may be the user's.
type Reject struct {
	File    string           `json:"file,omitempty"`
	Line    int64            `json:"line,omitempty"`
	Message *RejectedMessage `json:"message,omitempty" doc:"The place of a record that came from a broker"`
	Step    string           `json:"step"`
	Reason  string           `json:"reason"`
	Record  string           `json:"record"`
	Cut     bool             `json:"cut,omitempty" doc:"The record is longer than what is shown"`
}

// RejectedMessage is where in a broker a record was.
type RejectedMessage struct {
	Topic     string `json:"topic"`
	Partition *int32 `json:"partition,omitempty"`
	Offset    *int64 `json:"offset,omitempty"`
}

// Full reports whether the page has no room for more.
func (r *Rejects) Full() bool { return len(r.Recent) >= mostRejects }

// AddEarlier fills the page from the end of some JSON lines that are older than all that it has.
func (r *Rejects) AddEarlier(lines []byte) error {
	for lines = bytes.TrimSpace(lines); len(lines) > 0 && !r.Full(); lines = bytes.TrimSpace(lines) {
		start := bytes.LastIndexByte(lines, '\n') + 1
		var reject Reject
		if err := json.Unmarshal(lines[start:], &reject); err != nil {
			return fmt.Errorf("cannot read a stored reject: %w", err)
		}
		whole := len(reject.Record)
		reject.Record = fmt.Sprintf("%.*s", mostRejectRunes, reject.Record)
		reject.Reason, reject.Cut = fmt.Sprintf("%.*s", mostRejectRunes, reject.Reason), len(reject.Record) < whole
		r.Recent, lines = append(r.Recent, reject), lines[:start]
	}
	return nil
}

// RejectsOnFlink refuses a request for the rejects of a pipeline on Flink.
func RejectsOnFlink(name string) error {
	return Conflict("%q runs on Flink, which keeps no rejects: see the logs of its TaskManagers", name)
}
