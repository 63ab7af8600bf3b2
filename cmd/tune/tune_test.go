package tune

import (
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/tuning/search"
	"github.com/tsalps/tsalps/controller/tuning/study"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
)

const tunedFile = `goals: {latency: 100ms, recovery: 5s}
steps:
  - read: {url: in.txt}
  - name: counts
    aggregate: {by: [line], compute: {n: count()}}
  - write: {url: "-"}
`

func parseTuned(t *testing.T, text string) *pipeline.Spec {
	t.Helper()
	specs, err := pipeline.Parse("tuned.yaml", []byte(text), func(string) (string, bool) { return "", false })
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return specs[0]
}

// windowed is tunedFile with state that ends within a recording of a minute.
func windowed() string {
	return strings.NewReplacer("in.txt}", "in.txt, format: json, fields: {line: string, at: time}, time: at}",
		"by: [line],", "by: [line], window: {tumble: 10s},").Replace(tunedFile)
}

func subjectOf(t *testing.T, file string) subject {
	t.Helper()
	return subject{spec: parseTuned(t, file), recording: &pipeline.Recording{Span: time.Minute}}
}

// reportOn returns the text of a report on one configuration that always has this outcome.
func reportOn(t *testing.T, subject subject, configuration trial.Configuration, outcome trial.Outcome) string {
	t.Helper()
	result := &study.Result{Configuration: configuration, Outcomes: []trial.Outcome{outcome}, Cores: 4}
	if result.Throughput.Mean = outcome.Throughput; outcome.Recovered {
		result.Recovered = 1
	}
	if outcome.Meets(subject.spec.Goals) {
		result.Met = 1
	}
	var text strings.Builder
	report := newReport(subject, load{Rate: 1000}, "here", []*study.Result{result}, time.Minute)
	if err := report.print(&text, false); err != nil {
		t.Fatal(err)
	}
	if err := report.tradeOffs().WritePNG(io.Discard); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestTheAdviceOfTunePastesIntoTheFile(t *testing.T) {
	best := trial.Configuration{
		Tasks: []int{1, 3}, Settings: pipeline.Settings{Checkpoint: 90 * time.Second, Batch: 64, Memory: 1234 << 20, Slots: 2},
	}
	text := reportOn(t, subjectOf(t, windowed()), best, trial.Outcome{Recovered: true})
	advice := regexp.MustCompile(`(?s)\n(settings:.*?)# in the step read:\n(.*?)# in the step counts:\n(.*?\n)`)
	lines := advice.FindStringSubmatch(text)
	if lines == nil {
		t.Fatalf("there is no advice in\n%s", text)
	}
	paste := strings.NewReplacer("time: at}\n", "time: at}\n"+lines[2], "counts\n", "counts\n"+lines[3])
	pasted := parseTuned(t, lines[1]+paste.Replace(windowed()))
	if pasted.Settings != best.Settings || pasted.Stages[0].Parallelism.Max != 1 || pasted.Stages[1].Parallelism.Min != 3 {
		t.Errorf("the file has %+v after\n%s", pasted.Settings, text)
	}
}

func TestTuneAdvisesNothingThatItsTrialsCouldNotShow(t *testing.T) {
	for file, understated := range map[string]bool{
		tunedFile: true, windowed(): false, strings.Replace(windowed(), "10s", "1h", 1): true,
	} {
		subject := subjectOf(t, file)
		subject.searched = true
		space := subject.searchable(search.NewSpace(subject.spec, search.Limits{Slots: 8}))
		if len(space.Memories) == 0 != understated || len(space.Packings) > 0 {
			t.Errorf("the search has the bounds %v and the slots %v for\n%s", space.Memories, space.Packings, file)
		}
		best := trial.Configuration{Tasks: []int{1, 3}, Settings: pipeline.Settings{Checkpoint: time.Second}}
		text := reportOn(t, subject, best, trial.Outcome{Recovered: true})
		if strings.Contains(text, "checkpoint: ") || strings.Contains(text, "parallelism: {min: 3}") != understated ||
			strings.Contains(text, "The step counts keeps its state") != understated ||
			strings.Contains(text, "in the step read") == understated {
			t.Errorf("the advice for\n%sis\n%s", file, text)
		}
	}
}

func TestTuneSaysWhenTheFileNeedsNoChange(t *testing.T) {
	text := reportOn(t, subjectOf(t, tunedFile), trial.Configuration{Tasks: []int{1, 1}}, trial.Outcome{Recovered: true})
	if !strings.Contains(text, "needs no change") || strings.Contains(text, "parallelism:") {
		t.Errorf("the advice is\n%s", text)
	}
}

func TestTuneSaysWhyNothingMetTheGoals(t *testing.T) {
	for want, outcome := range map[string]trial.Outcome{
		"the fastest gets through 800/s":                   {Throughput: 800},
		"had a latency of up to 1s, and the goal is 100ms": {Recovered: true, Latency: time.Second},
		"took up to 9s to recover, and the goal is 5s":     {Recovered: true, Recovery: 9 * time.Second},
	} {
		text := reportOn(t, subjectOf(t, tunedFile), trial.Configuration{Tasks: []int{1, 1}}, outcome)
		if !strings.Contains(text, want) || !strings.Contains(text, "No configuration met the goals") ||
			strings.Contains(text, "parallelism:") {
			t.Errorf("want %q in\n%s", want, text)
		}
	}
}
