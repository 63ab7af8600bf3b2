package scaler_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

// TestScenarios plays each file of testdata. A line is a command with its
// settings; lines that start with > are what the command above must print.
// UPDATE=1 rewrites those, for review.
func TestScenarios(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			script, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			played := play(t, string(script))
			if os.Getenv("UPDATE") != "" {
				if err := os.WriteFile(path, []byte(played), 0o644); err != nil {
					t.Fatal(err)
				}
			} else if played != string(script) {
				t.Errorf("the scenario now plays as:\n%s", played)
			}
		})
	}
}

type scenario struct {
	world
	t      testing.TB
	alps   *scaler.ALPS
	now    time.Duration
	output strings.Builder
}

func newScenario(tb testing.TB) *scenario {
	tb.Helper()
	spec := &pipeline.Spec{Goals: pipeline.Goals{Latency: time.Second, Recovery: 30 * time.Second}}
	random := rand.New(rand.NewPCG(1, 2))
	return &scenario{t: tb, world: world{spec: spec, cores: 4, crowding: 1, random: random, delivers: math.Inf(1)}}
}

func play(t *testing.T, script string) string {
	t.Helper()
	s := newScenario(t)
	for line := range strings.Lines(script) {
		if !strings.HasPrefix(line, ">") {
			s.output.WriteString(line)
			s.execute(line)
		}
	}
	return s.output.String()
}

func (s *scenario) execute(line string) {
	words := strings.Fields(line)
	if len(words) == 0 || words[0] == "#" {
		return
	}
	settings := map[string]string{}
	for _, word := range words[2:] {
		name, value, _ := strings.Cut(word, "=")
		settings[name] = value
	}
	switch words[0] {
	case "input":
		s.input = words[1]
		s.set(settings, map[string]*float64{"backlog": &s.backlog, "crowding": &s.crowding})
	case "stage":
		s.stage(words[1], settings)
	case "run":
		s.run(s.number(words[1]), settings)
	default:
		s.t.Fatalf("unknown command in %q", line)
	}
}

// number reads a number, or a duration as seconds.
func (s *scenario) number(text string) float64 {
	if duration, err := time.ParseDuration(text); err == nil {
		return duration.Seconds()
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		s.t.Fatal(err)
	}
	return value
}

func (s *scenario) set(settings map[string]string, targets map[string]*float64) {
	for name, text := range settings {
		if targets[name] == nil {
			s.t.Fatalf("unknown setting %q", name)
		}
		*targets[name] = s.number(text)
	}
}

// stage adds a stage to the end of the chain, or changes the truth about one that is there.
func (s *scenario) stage(name string, settings map[string]string) {
	i := slices.IndexFunc(s.spec.Stages, func(stage *pipeline.Stage) bool { return stage.Name == name })
	if i < 0 {
		i = len(s.stages)
		s.stages = append(s.stages, &simulated{fanOut: 1, size: 100, sink: math.Inf(1), shared: math.Inf(1)})
		s.spec.Stages = append(s.spec.Stages, &pipeline.Stage{
			Name: name, From: slices.Clone(s.spec.Stages[max(i-1, 0):]), Partitioning: pipeline.None,
			Steps:       []*pipeline.Step{{Endless: s.input == "live"}},
			Parallelism: pipeline.Bounds{Min: 1, Max: pipeline.MaxParallelism},
		})
	}
	truth, specified := s.stages[i], s.spec.Stages[i]
	if keyed, ok := settings["keyed"]; ok {
		specified.Partitioning = pipeline.Partitioning(keyed)
		delete(settings, "keyed")
	}
	if settings["sink"] != "" {
		specified.Steps[0].Operation = &pipeline.Write{}
	}
	truth.waits = truth.waits || settings["waits"] != ""
	least, most := float64(specified.Parallelism.Min), float64(specified.Parallelism.Max)
	hotKeys, firstHot := float64(truth.hotKeys), float64(truth.firstHot)
	s.set(settings, map[string]*float64{
		"waits": &truth.cost, "computes": &truth.cost, "byte": &truth.byteCost, "size": &truth.size, "fan-out": &truth.fanOut,
		"sink": &truth.sink, "shared": &truth.shared, "share": &truth.hotShare,
		"min": &least, "max": &most, "hot": &hotKeys, "first": &firstHot,
	})
	specified.Parallelism = pipeline.Bounds{Min: int(least), Max: int(most)}
	truth.hotKeys, truth.firstHot = int(hotKeys), int(firstHot)
}

// run lets time pass. The rate goes in a straight line to "to", if that is
// given, and with "every" records arrive only in the first second of each period.
func (s *scenario) run(seconds float64, settings map[string]string) {
	if s.alps == nil {
		s.alps, s.plan.Stages = scaler.New(s.spec), scaler.FirstStages(s.spec, s.cores)
	}
	fault := settings["fault"]
	delete(settings, "fault")
	to, every := math.NaN(), 1.0
	s.set(settings, map[string]*float64{"rate": &s.rate, "to": &to, "every": &every, "noise": &s.noise, "delivers": &s.delivers})
	from, ticks := s.rate, int(math.Round(seconds/tick.Seconds()))
	if math.IsNaN(to) {
		to = from
	}
	for i := range ticks {
		if s.rate = from + (to-from)*float64(i+1)/float64(ticks); i%int(every*10) >= 10 {
			s.rate = 0
		}
		observation := s.step()
		spoil(observation, fault)
		s.now += tick
		if decision := s.decide(observation); decision.Action != scaler.Keep {
			fmt.Fprintf(&s.output, "> %5.1fs %s\n", s.now.Seconds(), decision.Reason)
		}
	}
	s.rate = to
	fmt.Fprintf(&s.output, "> %5.1fs now", s.now.Seconds())
	for _, stage := range s.plan.Stages {
		fmt.Fprintf(&s.output, " %s=%d/%s", stage.Name, stage.Parallelism, stage.Partitioning)
	}
	fmt.Fprintf(&s.output, " backlog=%.0f\n", s.backlog)
}

func (s *scenario) decide(observation *pipeline.Observation) scaler.Decision {
	decision := s.alps.Decide(s.plan, observation)
	if len(decision.Stages) > 0 {
		if !scaler.Fits(s.spec, decision.Stages) {
			s.t.Fatalf("the plan does not fit the spec: %s", decision.Reason)
		}
		s.plan = pipeline.Plan{Epoch: s.plan.Epoch + 1, Stages: decision.Stages}
	}
	return decision
}

func spoil(observation *pipeline.Observation, fault string) {
	switch fault {
	case "empty":
		*observation = pipeline.Observation{}
	case "no-tasks":
		observation.Stages[1].Tasks = nil
	case "no-demand":
		observation.Stages[0].Source = &pipeline.SourceObservation{Unknown: true}
	case "negative":
		observation.Stages[0].Source.Arrived = -1
	}
}
