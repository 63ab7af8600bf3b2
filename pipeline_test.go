package tsalps_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps"
	"github.com/tsalps/tsalps/operator"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/code"
)

func parsed(t *testing.T, text []byte, units ...operator.Unit) *pipeline.Spec {
	t.Helper()
	needs := &code.Needs{}
	for _, unit := range units {
		needs.Signatures = append(needs.Signatures, unit.Signature)
	}
	specs, err := pipeline.Parse("p.yaml", text, os.LookupEnv, needs)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return specs[0]
}

func TestCodeBuildsTheSameSpecAsAFile(t *testing.T) {
	const file = `
name: all
goals: {latency: 500ms}
steps:
  - name: in
    read: {url: "${NO_SUCH_INPUT:-in.jsonl}", follow: true, time: at, lateness: 90s,
           fields: {sensor: string, at: time, temp: {type: float, path: a.b}}}
  - filter: 'sensor != "a: #b" && sensor != "null"'
  - map: {"on": "true", "yes": '"1\n"', tiny: "1e3"}
  - {name: filter-2, from: in, filter: temp > 1, parallelism: {min: 2, max: 3}}
  - {from: map, select: [sensor, at, temp]}
  - {from: [select, filter-2], process: {operator: warm, by: [sensor], settings: {limit: 1.5}, ttl: 1h}}
  - {from: in, flatmap: {word: words(sensor)}}
  - join: {with: process, on: [sensor], within: 1m, kind: left}
  - aggregate: {by: [word], window: {slide: 10s, size: 1m}, compute: {z: count(), a: max(peak)}}
  - write: {url: out/, format: csv, header: false}
`
	warm := operator.Keyed("warm", Warm{})
	p := tsalps.New("all", warm).Set("goals", tsalps.Fields{tsalps.As("latency", 500*time.Millisecond)})
	fields := tsalps.Fields{
		tsalps.As("sensor", "string"), tsalps.As("at", "time"), tsalps.As("temp", map[string]string{"type": "float", "path": "a.b"}),
	}
	in := p.Read(tsalps.Read{
		URL: "${NO_SUCH_INPUT:-in.jsonl}", Follow: true, Time: "at", Lateness: 90 * time.Second, Fields: fields,
	}).Named("in")
	mapped := in.Filter(`sensor != "a: #b" && sensor != "null"`).
		Map(tsalps.As("on", "true"), tsalps.As("yes", `"1\n"`), tsalps.As("tiny", "1e3"))
	other := in.Filter("temp > 1").Named("filter-2").Set("parallelism", map[string]int{"min": 2, "max": 3})
	episodes := mapped.Select("sensor", "at", "temp").Union(other).Process(tsalps.Process{
		Operator: "warm", By: []string{"sensor"}, Settings: tsalps.Fields{tsalps.As("limit", 1.5)},
		More: tsalps.Fields{tsalps.As("ttl", time.Hour)},
	})
	in.Flatmap("word", "words(sensor)").Join(episodes, tsalps.Join{On: []string{"sensor"}, Within: time.Minute, Kind: "left"}).
		Aggregate(tsalps.Aggregate{
			By: []string{"word"}, Window: tsalps.Window{Slide: 10 * time.Second, Size: time.Minute},
			Compute: tsalps.Fields{tsalps.As("z", "count()"), tsalps.As("a", "max(peak)")},
		}).
		Write(tsalps.Write{URL: "out/", Format: "csv", More: tsalps.Fields{tsalps.As("header", false)}})

	text, err := p.YAML()
	if err != nil {
		t.Fatal(err)
	}
	built, written := parsed(t, text, warm), parsed(t, []byte(file), warm)
	if built.Name != written.Name || built.Goals != written.Goals || len(built.Stages) != len(written.Stages) {
		t.Errorf("got\n%s", text)
	}
	for _, step := range pipeline.Compare(written, built).Steps {
		if step.Change != pipeline.Unchanged {
			t.Errorf("%+v in\n%s", step, text)
		}
	}
}

func TestFaultsInCallsAreFoundBeforeARun(t *testing.T) {
	units := []operator.Unit{
		operator.Keyed("warm", Warm{}), operator.Function("half", func(x float64) (float64, error) { return x / 2, nil }),
		operator.Aggregate("deviation", (*moments).add, (*moments).merge, (*moments).deviation),
	}
	process := func(name string, settings ...tsalps.Field) func(tsalps.Stream) tsalps.Stream {
		return func(s tsalps.Stream) tsalps.Stream {
			return s.Process(tsalps.Process{Operator: name, Settings: settings})
		}
	}
	filter := func(condition string) func(tsalps.Stream) tsalps.Stream {
		return func(s tsalps.Stream) tsalps.Stream { return s.Filter(condition) }
	}
	for want, build := range map[string]func(tsalps.Stream) tsalps.Stream{
		`unknown operator "worm"; did you mean "warm"?`:  process("worm"),
		`unknown setting "limits"; did you mean "limit"`: process("warm", tsalps.As("limits", 1)),
		`"for" must be a duration`:                       process("warm", tsalps.As("for", "soon")),
		`reads a field that its input lacks`: func(s tsalps.Stream) tsalps.Stream {
			return process("warm")(s.Select("sensor"))
		},
		`reads "temp" as float, but it is of type string`: func(s tsalps.Stream) tsalps.Stream {
			return process("warm")(s.Map(tsalps.As("temp", "sensor")))
		},
		`half does not take a string; half(x float) gives a float`: filter("half(sensor) > 1"),
		`unknown function "halve"; did you mean "half"?`:           filter("halve(temp) > 1"),
		`deviation is an aggregate`:                                filter("deviation(temp) > 1"),
	} {
		p := tsalps.New("p", units...)
		build(tsalps.Feed(p, readings(), tsalps.Read{})).Write(tsalps.Write{URL: "-"})
		if err := p.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	flink := map[string]string{"url": "http://flink"}
	for want, p := range map[string]*tsalps.Pipeline{
		`Flink cannot run the function "half"`:                         tsalps.New("p", units...).Set("flink", flink),
		`cannot use "run.go" as a module: it is no WebAssembly module`: tsalps.New("p").Set("module", "run.go"),
		`cannot use "gone.wasm" as a module: no such file`:             tsalps.New("p").Set("module", "gone.wasm"),
	} {
		p.Read(tsalps.Read{URL: "in.txt", Format: "lines"}).Filter("half(len(line)) > 1").Write(tsalps.Write{URL: "out/"})
		if err := p.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
