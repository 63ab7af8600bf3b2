package provision

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestSourcesAreRead(t *testing.T) {
	got, err := ParseSources([]string{
		"local://?slots=4",
		"kubernetes://data/Deployments/tm?max=20&min=0&startup=90s&flink=http://flink:8081/&restart_jobs=true&server=https://k:6443",
	})
	want := []Source{{Max: defaultLocalMax, Slots: 4}, {
		Workload: &Workload{"data", "deployment", "tm"}, Access: Access{Server: "https://k:6443"},
		Max: 20, Startup: 90 * time.Second, Flink: "http://flink:8081", RestartJobs: true,
	}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestBadSourcesAreRefusedWithTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"k8s://a/statefulset/b":               "write local://",
		"kubernetes://a/daemonset/b?max=1":    "write local://",
		"kubernetes://a/statefulset/..?max=1": "write local://",
		"kubernetes://a/statefulset/b":        "?max=20",
		"local://?min=9":                      "min=9 is more than max=8",
		"local://?max=many":                   `max takes a whole number up to 10000, not "many"`,
		"local://?max=1&max=2":                "given twice",
		"local://?min=1;max=2":                "write options as",
		"local://?maximum=1":                  `no option "maximum", only flink, max,`,
		"local://?startup=90":                 "such as 90s",
		"local://?restart_jobs=true":          "needs flink=URL",
		"local://?memory=2GiB":                "needs flink=URL",
		"local://?flink=http://f&memory=2":    "from 1GiB to 1TiB",
		"local://?flink=http://u:secret@f":    "no user or password",
		"local:// local://?max=2":             "give one for the workers",
	} {
		_, err := ParseSources(strings.Fields(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func FuzzParseSources(f *testing.F) {
	f.Add("kubernetes://a/statefulset/b?min=1&max=2&flink=http://f")
	f.Add("local://?max=2")
	f.Fuzz(func(t *testing.T, text string) {
		sources, err := ParseSources([]string{text})
		if err != nil {
			return
		}
		if s := sources[0]; s.Min < 0 || s.Min > s.Max || s.Max > MostMachines || strings.ContainsAny(s.Name(), "?#% ") {
			t.Errorf("%q gave %+v", text, s)
		}
	})
}
