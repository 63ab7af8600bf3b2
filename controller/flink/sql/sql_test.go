package sql

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
)

func parse(t *testing.T, text string) *pipeline.Spec {
	t.Helper()
	specs, err := pipeline.Parse("p.yaml", []byte(text), os.LookupEnv)
	if err != nil {
		t.Fatal(err)
	}
	return specs[0]
}

func TestMain(m *testing.M) {
	flag.Bool("update", false, "rewrite the scripts in testdata")
	m.Run()
}

// TestScripts shows what a change does to the SQL. That it gives the right rows is for cmd/equalrows to show.
func TestScripts(t *testing.T) {
	t.Setenv("PASSWORD", "hunter2")
	paths, _ := filepath.Glob("testdata/*.yaml") // The pattern is valid.
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		script, err := Compile(parse(t, string(text)), Options{Directory: "/home"})
		if err != nil {
			t.Fatal(err)
		}
		got, golden := script.Text("tsalps.jar"), strings.TrimSuffix(path, "yaml")+"sql"
		if flag.Lookup("update").Value.String() == "true" {
			err = os.WriteFile(golden, []byte(got), 0o600)
		}
		if want, _ := os.ReadFile(golden); err != nil || got != string(want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s differs (%v); run with -update, and review the change:\n%s", golden, err, got)
		}
		revealed, err := script.Reveal()
		if err != nil || strings.Contains(strings.Join(revealed.Statements, ""), "hunter2") != strings.Contains(got, "***") {
			t.Errorf("%s reveals %q, %v", path, revealed, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	const (
		ends    = `{name: in, read: {url: in, fields: {k: string, t: time}, time: t}}, `
		endless = `{name: in, read: {url: in, fields: {k: string, t: time}, time: t, follow: true}}, `
		other   = `{name: other, read: {url: other, fields: {k: string, t: time}, time: t}}, `
		out     = `, write: {url: out/}`
	)
	nested := "k"
	for range 30 {
		nested = "string(try(int(" + nested + ")))"
	}
	for steps, want := range map[string]string{
		`{name: it, read: {url: "-"}}` + out:                                       "are read there",
		`{name: it, read: {url: "generate://text"}}` + out:                         "generators",
		`{name: it, read: {url: in, replay: {rate: 5}}}` + out:                     "replay",
		`{name: it, read: {url: in.zst}}` + out:                                    "zstd",
		`{name: it, read: {url: in, encoding: windows-1252}}` + out:                "UTF-8",
		`{name: it, read: {url: "s3://b/in", access_key: a, secret_key: b}}` + out: "keys for S3",
		`{name: it, read: {url: "kafka://h/t", metadata: {k: key}}}` + out:         "metadata",
		ends + `{name: it, write: {url: 'a\b'}}`:                                   "backslash",
		`read: {url: "kafka://h/t", fields: {t: time}, time: t}, filter: t != nil, ` +
			`{name: it, aggregate: {window: {tumble: 1m}, compute: {n: count()}}}` + out: "without a reject",
		ends + `{name: it, alert: {when: k == "a"}}` + out:                                       `the step "alert" does`,
		ends + `{name: it, aggregate: {by: [k], ttl: 1h}}` + out:                                 `remove "ttl"`,
		ends + `{name: it, write: {url: out.avro}}`:                                              "Avro",
		ends + `{name: it, write: {url: "http://h/hook"}}`:                                       "are written there",
		ends + `{name: it, filter: 'k matches "(a*)*"'}` + out:                                   "can match nothing",
		ends + `{name: it, map: {s: 'formatTime(t, "15 MST")'}}` + out:                           "part MST",
		ends + `{name: it, map: {s: '` + nested + `'}}` + out:                                    "MiB of SQL",
		ends + `{name: it, aggregate: {window: {count: 2}, compute: {n: count()}}}` + out:        "count window",
		ends + `flatmap: {w: words(k)}, {name: it, aggregate: {compute: {w: last(w)}}}` + out:    "through a flatmap",
		endless + `{name: it, write: {url: out.json}}`:                                           "only part files",
		endless + `{name: it, aggregate: {by: [k], window: {session: 1m}}}` + out:                "sessions",
		endless + `{name: it, aggregate: {by: [k], window: {slide: 7s, size: 1m}}}` + out:        "whole number of slides",
		endless + `aggregate: {by: [k]}, {name: it, write: {url: "kafka://h/t"}}`:                "changing rows",
		other + endless + `{name: it, join: {with: other, on: [k], kind: asof}}` + out:           "temporal join",
		endless + `write: {url: a/}, ` + other + `{name: it, aggregate: {by: [k]}}` + out:        "one mode",
		ends + other + `{name: it, from: [in, other], aggregate: {compute: {k: last(k)}}}` + out: "through a union",
		other + endless + `join: {with: other, on: [k], within: 1s, kind: left}, ` +
			`{name: it, aggregate: {by: [k], window: {tumble: 1m}}}` + out: "left join",
	} {
		err := Check(parse(t, "steps: ["+steps+"]"))
		if err == nil || !strings.HasPrefix(err.Error(), `step "it" `) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", steps, err, want)
		}
	}
}

func TestNoStepUsesTheDefaultRejects(t *testing.T) {
	for steps, refused := range map[string]bool{
		`read: {url: p.rejects, follow: true}, write: {url: out/}`:        true,
		`read: {url: in, follow: true}, write: {url: ./p.rejects/}`:       true,
		`read: {url: other-p.rejects/, follow: true}, write: {url: out/}`: false,
	} {
		if err := Check(parse(t, "steps: ["+steps+"]")); (err != nil) != refused {
			t.Errorf("%s gave %v", steps, err)
		}
	}
}

func TestAPasswordLeavesTheMachineInClearOnlyIfTheFileSaysSo(t *testing.T) {
	for url, refused := range map[string]bool{
		"h/t": true, "localhost,h/t": true, "localhost,127.0.0.1/t": false,
		"h/t?tls=false": false, "h/t?tls=true": false, "h/t?sasl=scram-sha-256": false,
	} {
		err := Check(parse(t, `steps: [read: {url: "kafka://me:secret@`+url+`"}, write: {url: out/}]`))
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "in clear") {
			t.Errorf("%s gave %v", url, err)
		}
	}
}
