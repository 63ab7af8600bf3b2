package pipeline

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func flinkVariables(name string) (string, bool) {
	value, set := map[string]string{
		"TOKEN": "hunter2", "WHOLE": "https://me:hunter2@host/proxy/application_1700000000000_0001/",
	}[name]
	return value, set
}

func TestFlinkURLs(t *testing.T) {
	for written, want := range map[string]string{
		"http://host:8081":                "http://host:8081",
		"http://host:8081/#/overview":     "http://host:8081",
		"https://me:${TOKEN}@host/flink/": "https://host/flink",
		"${WHOLE}":                        "https://host/proxy/application_1700000000000_0001",
	} {
		definitions, err := Define("p.yaml", fmt.Appendf(nil, "flink: {url: %q, job: j}", written), flinkVariables, "/here")
		if err != nil {
			t.Fatal(err)
		}
		spec, err := definitions[0].Parse()
		if err != nil || spec.Flink.URL != want || !spec.Adopts() || !spec.Endless() {
			t.Errorf("%s gave %+v, %v", written, spec, err)
		}
		if strings.Contains(fmt.Sprint(definitions), "hunter2") {
			t.Errorf("%s is stored as %v", written, definitions)
		}
	}
}

func TestFlinkSecretsStayReferences(t *testing.T) {
	definitions, err := Define("p.yaml", []byte(`
flink:
  url: https://host
  token: ${TOKEN}
  tls_ca: ca.pem
  settings: {s3.secret-key: "${TOKEN}", parallelism.default: 2}
steps: [{read: {url: in.txt, format: lines}}, {write: {url: out/, format: json}}]
`), flinkVariables, "/here")
	if err != nil || len(definitions[0].Variables) > 0 {
		t.Fatalf("got %v, %v", definitions, err)
	}
	spec, err := definitions[0].Parse()
	if err != nil {
		t.Fatal(err)
	}
	if size, _ := spec.Flink.Settings["parallelism.default"].Reveal(); size != "2" || spec.Flink.TLS.Authority != "/here/ca.pem" {
		t.Errorf("got %q and %+v", size, spec.Flink.TLS)
	}
}

func TestBadFlinkKeys(t *testing.T) {
	for text, want := range map[string]string{
		`flink: {job: j}`:                                              `"url" is missing`,
		`flink: {url: "host:8081", job: j}`:                            "http://host:8081",
		`flink: {url: "http://h"}`:                                     `"steps" is missing`,
		`flink: {url: "http://h", job: j, settings: {a: b}}`:           "keeps its own",
		`flink: {url: "http://h", job: j, token: t, user: u}`:          "keep one of them",
		`flink: {url: "http://h", job: j, tls_ca: ca.pem}`:             "https://",
		`flink: {url: "http://h", job: j, vertices: {v: {max: 2}}}`:    "max",
		`{flink: {url: "http://h", job: j}, steps: []}`:                `has no "steps"`,
		`{flink: {url: "http://h", job: j}, placement: spread}`:        "places its own tasks",
		`flink: {url: "http://h", job: j, vertices: {v: {floors: 1}}}`: "mapping",
	} {
		if _, err := Parse("p.yaml", []byte(text), flinkVariables); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
}

func TestVerticesAreBoundedByTheFileAndByFlink(t *testing.T) {
	specs, err := Parse("p.yaml", []byte(`
flink:
  url: http://h
  job: j
  vertices: {work: {parallelism: {min: 2, max: 1000}, floors: {tasks: 8, until: 2999-01-01, zone: UTC}}}
`), flinkVariables)
	if err != nil {
		t.Fatal(err)
	}
	spec := specs[0].OnVertices([]Vertex{{Name: "in", Most: 4096}, {Name: "work", From: []string{"in"}, Most: 720}})
	in, work := spec.Stages[0], spec.Stages[1]
	if in.Parallelism != (Bounds{1, 4096}) || work.Parallelism != (Bounds{2, 720}) || work.From[0] != in ||
		work.Floor(time.Now(), time.Now()) != 8 || !work.Steps[0].Endless || spec.Written() != specs[0] {
		t.Errorf("got %+v and %+v", in, work)
	}
}
