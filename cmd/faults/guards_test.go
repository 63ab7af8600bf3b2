//go:build integration

package faults

import (
	"io/fs"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestRequestsThatCannotBeMetChangeNothing(t *testing.T) {
	c := newCluster(t).start(1, 0)
	_, err := c.Worker("w1", "--slots", "9")
	c.check(err)
	c.awaitMembers(1, 1)
	f := c.flow()
	for _, step := range []string{"input", "double", "windows", "counts"} {
		f.run("rescale", numbers, step, "1")
	}
	before := f.awaitState(numbers, "running")

	f.refused(1, "rescale numbers counts 8", "slots")
	f.refused(1, "rescale numbers counts 9", "1 to 8")
	f.refused(1, "rescale numbers cuonts 2", `"cuonts"`, "counts")
	f.refused(1, "rescale numbrs counts 2", `"numbrs"`, "tsalps list")
	f.refused(2, "rescale numbers counts many", "auto")
	f.refused(2, "rescale numbers counts 0", "auto")
	f.refused(1, "migrate numbers counts/0 w9", `"w9"`)
	f.refused(1, "migrate numbers counts/7 w1", "counts/7")
	f.refused(1, "drain w1", "last worker")
	f.refused(1, "drain w9", `"w9"`)
	f.refused(1, "cluster remove s1", "s1")
	f.write("typo.yaml", strings.Replace(numbersPipeline, "sum(twice)", "sum(twise)", 1))
	f.refused(2, "apply typo.yaml", "typo.yaml:", `"twice"`)

	if after := f.awaitState(numbers, "running"); !reflect.DeepEqual(before.Stages, after.Stages) {
		t.Errorf("the stages went from %+v to %+v", before.Stages, after.Stages)
	}
	f.awaitMembers(1, 1)
	f.finish()
}

func TestSecretsStayWhereTheyAre(t *testing.T) {
	f := newCluster(t).start(3, 1).flow()
	secret, readOnly := strings.TrimSpace(f.run("cluster", "token")), strings.TrimSpace(f.run("cluster", "token", "--read-only"))
	for _, use := range []struct {
		token, command string
		allowed        bool
	}{
		{readOnly, "list", true},
		{readOnly, "status numbers", true},
		{readOnly, "explain numbers", true},
		{readOnly, "rejects numbers", true},
		{readOnly, "plan numbers.yaml", true},
		{readOnly, "cluster members", true},
		{readOnly, "apply numbers.yaml", false},
		{readOnly, "stop numbers", false},
		{readOnly, "delete numbers", false},
		{readOnly, "drain w1", false},
		{readOnly, "cluster backup -", false},
		{readOnly, "cluster token", false},
		{"a-token-of-some-other-cluster-altogether", "list", false},
		{secret, "cluster backup -", true},
		{secret, "rescale numbers counts 2", true},
	} {
		// s2 does not lead, so the token's rights must hold through forwarding.
		command := f.Command(f.context(), append(strings.Fields(use.command), "-o", "json", "--server", f.Process("s2").Address)...)
		command.Env = append(command.Env, "TSALPS_TOKEN="+use.token)
		said, err := command.CombinedOutput()
		if use.allowed != (err == nil) || strings.Contains(string(said), secret) {
			t.Errorf("%s, allowed %t: %v: %s", use.command, use.allowed, err, said)
		}
	}
	f.finish()
	f.Close()
	f.check(filepath.WalkDir(f.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.HasPrefix(path, f.path("config")) {
			if content := f.read(path); strings.Contains(content, secret) || strings.Contains(content, readOnly) {
				t.Errorf("%s holds a token", path)
			}
		}
		return err
	}))
}
