package client

import (
	"strings"
	"testing"

	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

func printed[Answer any](t *testing.T, asText func(*screen.Page, Answer), answer Answer) string {
	t.Helper()
	var out strings.Builder
	text := screen.NewPage(&out)
	asText(text, answer)
	if err := text.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestCountsThatFlinkDoesNotTellAreNotZero(t *testing.T) {
	job := view.Summary{Name: "job", State: raftstore.Running, Engine: view.Flink}
	job.Records.Read = 7
	list := printed(t, func(text *screen.Page, all []view.Summary) {
		if err := printList(text, func(yield func([]view.Summary, error) bool) { yield(all, nil) }); err != nil {
			t.Error(err)
		}
	}, []view.Summary{job})
	status := printed(t, printStatus, view.Status{Summary: job})
	if !strings.Contains(strings.Join(strings.Fields(list), " "), "running 0 7 - - auto") || strings.Contains(status, "written") {
		t.Errorf("got:\n%s\n%s", list, status)
	}
}

func TestOnlyTheLatestDecisionAwaitsAVerdict(t *testing.T) {
	unchecked := view.Decision{Decision: raftstore.Decision{Action: string(scaler.Grow)}}
	checked := unchecked
	checked.Checks = map[string]scaler.Check{"work": {Held: true}}
	for awaited, decisions := range [][]view.Decision{{unchecked, checked}, {unchecked, checked, unchecked}} {
		got := printed(t, printExplanation, view.Explanation{Decisions: decisions})
		if strings.Count(got, "no verdict") != awaited || strings.Count(got, "work: the prediction held") != 1 {
			t.Errorf("want %d without a verdict in:\n%s", awaited, got)
		}
	}
}
