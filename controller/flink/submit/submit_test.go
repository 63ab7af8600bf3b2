package submit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/controller/flink/sql"
	"github.com/tsalps/tsalps/pipeline"
)

func put(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
}

func TestFailuresSayWhatToDo(t *testing.T) {
	t.Setenv("PASSWORD", "hunter2")
	const file = `steps: [read: {url: "kafka://kafka:${PASSWORD}@h/t", tls: false}, write: {url: out/}]`
	specs, err := pipeline.Parse("p.yaml", []byte(file), os.LookupEnv)
	if err != nil {
		t.Fatal(err)
	}
	script, err := sql.Compile(specs[0], sql.Options{})
	if err != nil {
		t.Fatal(err)
	}
	home := t.TempDir()
	put(t, home+"/lib/flink-dist-2.2.0.jar", "")
	for want, c := range map[string]struct{ home, java string }{
		"FLINK_HOME is not set":     {},
		"has no lib/flink-dist":     {home: t.TempDir()},
		"install Java 17 or later,": {home: home},
		"UnsupportedClassVersionError: 61; install Java 17": {
			home, `printf 'Error: loading\n\tjava.lang.UnsupportedClassVersionError: 61\n\tat Main\n' >&2`,
		},
		"cannot parse '***'": {home, `read -r request; echo "{\"failure\":\"cannot parse 'hunter2'\"}"`},
		"identifier 'kafka'; put flink-sql-connector-kafka in lib/": {home, `read -r request
			case "$* | $request" in *hunter2*\ \|\ *) ;; *hunter2*) echo "{\"failure\":\"no identifier 'kafka'.\"}" ;; esac`},
	} {
		t.Setenv("FLINK_HOME", c.home)
		t.Setenv("JAVA_HOME", t.TempDir())
		if c.java != "" {
			put(t, os.Getenv("JAVA_HOME")+"/bin/java", "#!/bin/sh\n"+c.java)
		}
		planner, err := Start(t.Context())
		if err == nil {
			err = planner.Plan(script)
			planner.Close()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
