package scaler_test

import (
	"cmp"
	"errors"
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

	"github.com/tsalps/tsalps/experiments/simulator"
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

// scenario is a pipeline in the simulator, under ALPS.
type scenario struct {
	t      testing.TB
	world  simulator.World
	engine *simulator.Engine
	alps   *scaler.ALPS
	plan   pipeline.Plan
	random *rand.Rand
	// input is live, file or pipe, and stored the records that are there from the start.
	input  string
	stored float64
	// rate is the arrivals a second, give or take noise.
	rate, noise float64
	// slots is how many tasks there is room for, and advise keeps decisions from being applied.
	slots  float64
	advise bool
	// loses is how many of the slots a failure takes. frozen lets only the checkpoint interval change.
	loses  float64
	frozen bool
	// down says that ALPS has yet to see the attempt after a failure.
	down bool

	// tick is the seconds between observations, and now the seconds played.
	tick, now float64
	output    strings.Builder
}

// monday is when every scenario starts.
func monday() time.Time { return time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC) }

func newScenario(tb testing.TB) *scenario {
	tb.Helper()
	spec := &pipeline.Spec{Goals: pipeline.Goals{Latency: time.Second, Recovery: 30 * time.Second}}
	return &scenario{
		t: tb, world: simulator.World{Spec: spec, Cores: 4}, random: rand.New(rand.NewPCG(1, 2)), tick: 0.1, slots: math.MaxInt32,
	}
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

// settings are the name=value words of a command.
type settings map[string]string

func (s *scenario) execute(line string) {
	words := strings.Fields(line)
	if len(words) == 0 || words[0] == "#" {
		return
	}
	given := settings{}
	for _, word := range words[min(2, len(words)):] {
		name, value, _ := strings.Cut(word, "=")
		given[name] = value
	}
	switch words[0] {
	case "input":
		s.source(words[1], given)
	case "engine":
		s.setEngine(words[1], given)
	case "stage":
		s.stage(words[1], given)
	case "run":
		s.run(s.number(words[1]), given)
	case "why":
		standing := s.alps.Standing()
		s.say("%s: %s", standing.State, standing.Reason)
	case "appraise":
		s.appraise(s.number(words[1]))
	case "numbers":
		s.numbers(words[1])
	case "checkpoints":
		s.setCheckpoints(words[1], given)
	case "kill":
		s.kill(words[1], given)
	case "recovery":
		s.recovery()
	case "tune":
		s.tune(words[1], given)
	case "leader":
		s.changeLeader()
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

// set reads all settings into their targets.
func (s *scenario) set(given settings, targets map[string]any) {
	for name, text := range given {
		switch target := targets[name].(type) {
		case *float64:
			*target = s.number(text)
		case *int:
			*target = int(s.number(text))
		case *time.Duration:
			*target = time.Duration(s.number(text) * float64(time.Second))
		case *string:
			*target = text
		default:
			s.t.Fatalf("unknown setting %q", name)
		}
	}
}

func (s *scenario) source(kind string, given settings) {
	source := &s.world.Source
	if s.input, source.Silent = kind, kind == "silent"; source.Silent {
		s.input = "live"
	}
	s.set(given, map[string]any{
		"backlog": &s.stored, "partitions": &source.Partitions, "delivers": &source.Delivers, "stalled": &source.Stalled,
	})
}

// setEngine takes the kind live, restart, flink, advise or frozen.
func (s *scenario) setEngine(kind string, given settings) {
	w := &s.world
	s.frozen = kind == "frozen"
	if s.advise = kind == "advise"; kind == "restart" {
		w.Restart, w.Cores, s.tick = pipeline.Restart{Pause: 30 * time.Second, Startup: 90 * time.Second}, 0, 10
	}
	if kind == "flink" {
		w.Restart, w.Cores, s.tick, w.Spec.Goals.Latency = pipeline.Restart{Pause: 3 * time.Second}, 0, 1, 30*time.Second
		w.Flink = &simulator.Flink{Checkpoint: 2 * time.Second, KeyGroups: 512, Warming: 3 * time.Second}
	}
	flink := cmp.Or(w.Flink, &simulator.Flink{})
	s.set(given, map[string]any{
		"checkpoint": &flink.Checkpoint, "groups": &flink.KeyGroups, "cold": &flink.Cold,
		"pause": &w.Restart.Pause, "startup": &w.Restart.Startup, "tick": &s.tick, "goal": &w.Spec.Goals.Latency,
		"crowding": &w.Crowding, "slots": &s.slots, "loses": &s.loses,
	})
}

// stage adds a stage, which reads the last unless from names others or none, or changes the truth about one that is there.
func (s *scenario) stage(name string, given settings) {
	w := &s.world
	i := slices.IndexFunc(w.Spec.Stages, func(stage *pipeline.Stage) bool { return stage.Name == name })
	if i < 0 {
		i, w.Stages = len(w.Stages), append(w.Stages, simulator.Stage{FanOut: 1, Bytes: 100})
		w.Spec.Stages = append(w.Spec.Stages, &pipeline.Stage{
			Name: name, From: slices.Clone(w.Spec.Stages[max(i-1, 0):]), Partitioning: pipeline.None,
			Steps:       []*pipeline.Step{{Name: name, Endless: s.input == "live"}},
			Parallelism: pipeline.Bounds{Min: 1, Max: pipeline.MaxParallelism},
		})
	}
	truth, specified := &w.Stages[i], w.Spec.Stages[i]
	hot, share, floor, from := len(truth.Keys.Hot), 0.0, "", ""
	if hot > 0 {
		share = truth.Keys.Hot[0]
	}
	s.set(given, map[string]any{
		"waits": &truth.Cost, "computes": &truth.Cost, "byte": &truth.ByteCost, "contention": &truth.Contention,
		"size": &truth.Bytes, "fan-out": &truth.FanOut, "sink": &truth.Sink, "shared": &truth.Shared,
		"keyed": (*string)(&specified.Partitioning), "hot": &hot, "share": &share, "first": &truth.Keys.First,
		"min": &specified.Parallelism.Min, "max": &specified.Parallelism.Max, "floor": &floor,
		"window": &w.Window.Every, "rows": &w.Window.Rows, "from": &from,
	})
	truth.Keys.Hot, truth.Computes = slices.Repeat([]float64{share}, hot), truth.Computes || given["computes"] != ""
	if given["sink"] != "" {
		specified.Steps[0].Operation = &pipeline.Write{}
	}
	if given["window"] != "" {
		w.Window.Stage, specified.Steps[0].Operation = i+1, &pipeline.Aggregate{Window: pipeline.Window{Slide: w.Window.Every}}
	}
	if from != "" {
		specified.From = slices.DeleteFunc(slices.Clone(w.Spec.Stages), func(stage *pipeline.Stage) bool {
			return !slices.Contains(strings.Split(from, ","), stage.Name)
		})
	}
	if floor != "" {
		s.setFloor(specified, floor)
	}
}

// setFloor reads TASKS,FROM,UNTIL, with times of day. Only the parser can give a stage a floor.
func (s *scenario) setFloor(stage *pipeline.Stage, text string) {
	parts := strings.Split(text, ",")
	file := fmt.Sprintf("steps: [{read: {url: a}, floors: {tasks: %s, from: '%s', until: '%s', zone: UTC}}, {write: {url: b}}]",
		parts[0], parts[1], parts[2])
	specs, err := pipeline.Parse("floors.yaml", []byte(file), os.LookupEnv)
	if err != nil {
		s.t.Fatal(err)
	}
	floored := specs[0].Stages[0]
	floored.Name, floored.Steps, floored.From, floored.Partitioning = stage.Name, stage.Steps, stage.From, stage.Partitioning
	*stage = *floored
}

func (s *scenario) say(format string, values ...any) {
	clock := fmt.Sprintf("%5.1fs", s.now)
	if s.tick >= 1 {
		clock = monday().Add(time.Duration(s.now) * time.Second).Format("Mon 15:04:05")
	}
	fmt.Fprintf(&s.output, "> %s %s\n", clock, fmt.Sprintf(format, values...))
}

// numbers prints what the models say of one stage.
func (s *scenario) numbers(name string) {
	numbers := s.alps.Standing().Numbers
	for _, source := range numbers.Sources {
		if source.Stage == name {
			s.say("arrivals=%.0f backlog=%.0f stalled=%.0f catch-up=%.0fs",
				source.Arrivals, source.Backlog, source.Stalled, source.CatchUp)
			return
		}
	}
	for _, stage := range numbers.Stages {
		if stage.Stage == name {
			s.say("load=%.2f bend=%.2f wanted=%d", stage.Load, stage.Bend, stage.Wanted)
			if check := stage.Check; check != nil {
				s.say("capacity predicted=%.0f measured=%.0f held=%v", check.Predicted, check.Measured, check.Held)
			}
		}
	}
}

// appraise prints what so many seconds show, in which ALPS is not asked.
func (s *scenario) appraise(seconds float64) {
	s.prepare()
	s.engine.Advance(seconds, s.rate)
	s.now += seconds
	appraisals, err := scaler.Appraise(s.world.Spec, s.plan, *s.engine.Observe())
	if err != nil {
		s.t.Fatal(err)
	}
	for i, found := range appraisals {
		s.say("%s tasks=%d at-least=%v load=%.2f limit=%q", s.plan.Stages[i].Name, found.Tasks, found.AtLeast, found.Load, found.Reason)
	}
}

// changeLeader puts a new ALPS in charge, with what the old one stored.
func (s *scenario) changeLeader() {
	stored, err := s.alps.Memory().MarshalBinary()
	var memory scaler.Memory
	if err := errors.Join(err, memory.UnmarshalBinary(stored)); err != nil {
		s.t.Fatal(err)
	}
	s.alps = scaler.New(s.world.Spec)
	s.alps.Recall(memory)
}
